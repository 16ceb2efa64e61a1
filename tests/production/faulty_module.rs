//! A module whose commands panic, built on the same host layer as the real one.

use bloomrange_bloom::{Filter, Kind, Spec};
use bloomrange_host::{
    Access, Command, Family, Keys, Module, Param, Replay, Type, commands, export_module,
};

const ROW: Command = Command {
    name: c"faulty.create",
    run: |context, mut args| {
        let [name] = args.required();
        let spec = Spec {
            error_rate: 0.01,
            capacity: 100,
            expansion: 2,
            scaling: true,
            kind: Kind::Blocked,
        };
        context.write(name, |key, write| {
            key.set(Filter::new(spec, &write.limit::<Filter>())?);
            Ok((write.change(c"faulty.create", Replay::Verbatim), ()))
        })?;
        context.reply_ok();
        Ok(())
    },
    arity: 2,
    access: Access::Write,
    fast: true,
    keys: Keys::First,
    summary: c"",
    complexity: c"",
    params: &[Param::KEY],
};

static FAMILY: Family = Family {
    category: c"faulty",
    commands: commands![
        ROW,
        Command {
            name: c"faulty.look",
            run: |context, args| context.write(&args.rest()[0], |key, _| {
                key.get::<Filter>()?;
                panic!("before any change");
            }),
            ..ROW
        },
        Command {
            name: c"faulty.change",
            run: |context, args| context.write(&args.rest()[0], |key, _| {
                key.get_mut::<Filter>()?;
                panic!("in the middle of a change");
            }),
            ..ROW
        },
    ],
    types: &[Type::of::<Filter, 0>(), Type::of::<Filter, 1>()],
    ..Family::EMPTY
};

export_module!(Module {
    name: c"faulty",
    version: "0.0.1",
    families: &[&FAMILY]
});
