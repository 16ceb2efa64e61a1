//! The module's entry point, which registers every family.

use std::ffi::{CStr, c_int};

use bloomrange_base::{Error, Result};
use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use crate::api::{self, FAILED, OK};
use crate::call::Call;
use crate::config::{self, Setting};
use crate::datatype::Type;
use crate::family::{Family, Module};
use crate::log::{contain, log_panics, warn};
use crate::registry::{self, Registered};
use crate::string::Arg;
use crate::{background, huge_pages, info, second_load, slot_import, upkeep};

/// Without it, Valkey 9 turns `CLUSTER MIGRATESLOTS` off for the whole server.
const VALKEY_HANDLES_ATOMIC_SLOT_MIGRATION: u32 = 1 << 5;

/// Makes a `cdylib` a module that allocates through the server. It takes a [`Module`] constant.
#[macro_export]
macro_rules! export_module {
    ($module:expr) => {
        #[global_allocator]
        static ALLOCATOR: $crate::expansion::ServerAllocator = $crate::expansion::ServerAllocator;

        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            context: *mut $crate::expansion::RedisModuleCtx,
            argv: *mut *mut $crate::expansion::RedisModuleString,
            argc: std::ffi::c_int,
        ) -> std::ffi::c_int {
            static MODULE: $crate::Module = $module;
            // SAFETY: only the server calls this function.
            unsafe { $crate::expansion::load(&MODULE, context, argv, argc) }
        }
    };
}

/// # Safety
/// The server passes a live context and `argc` arguments, and `ServerAllocator` is the global one.
pub unsafe fn load(
    module: &'static Module,
    context: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: as above. Nothing allocates until the first call has looked up the server's allocator.
    let (call, args) = unsafe {
        raw::Export_RedisModule_InitAPI(context);
        (Call::new(context), Arg::list(argv, argc))
    };
    log_panics();
    match contain(|| load_once(module, &call, args)) {
        Some(Ok(())) => return OK,
        Some(Err(Error::Text(reason))) => warn(&reason),
        _ => {}
    }
    FAILED
}

fn load_once(module: &'static Module, call: &Call, args: &[Arg]) -> Result {
    if !api::has(c"RedisModule_DefragAlloc") {
        return Err("the module needs Redis 6.2 or later, or Valkey".into());
    }
    if second_load::is_loaded(module.name) {
        let name = second_load::stand_in_name(module.name).ok_or("it is loaded already")?;
        warn("it is loaded already, so this later loadmodule line and its arguments are ignored");
        introduce(call, &name, module.version);
        return Ok(());
    }
    introduce(call, module.name, module.version);
    let (families, types) = register(module, call, args)?;

    // A module that failed to load is unmapped, so nothing may refer to it before this point.
    registry::publish(types);
    call.keep_detached();
    background::mark_main_thread();
    huge_pages::enable();
    slot_import::follow(call);
    second_load::unload_stand_ins_later(call, module.name);
    let rows = families.iter().flat_map(|family| family.types);
    upkeep::start(
        call,
        rows.filter_map(|row| Some((row.stored, row.upkeep?)))
            .collect(),
    );
    let counters = families.iter().flat_map(|family| family.counters);
    info::register(call, counters.copied().collect());
    Ok(())
}

fn introduce(call: &Call, name: &CStr, version: &str) {
    // As `MODULE LIST` shows versions: 1.2.3 is 10203.
    let version =
        (version.split('.')).fold(0, |number, part| number * 100 + part.parse().unwrap_or(0));
    let mut options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
        | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
    if api::is_valkey() {
        options |= VALKEY_HANDLES_ATOMIC_SLOT_MIGRATION;
    }
    let api_version = raw::REDISMODULE_APIVER_1.cast_signed();
    // SAFETY: the module is loading, and the server copies the name.
    unsafe {
        api!(RedisModule_SetModuleAttribs)(call.raw, name.as_ptr(), version, api_version);
        api!(RedisModule_SetModuleOptions)(call.raw, options.cast_signed());
    }
}

/// Returns the families that are switched on, and their types.
fn register(
    module: &Module,
    call: &Call,
    args: &[Arg],
) -> Result<(Vec<&'static Family>, Vec<Registered>)> {
    let mut switches: Vec<&'static Setting> = Vec::new();
    for switch in module.families.iter().filter_map(|family| family.switch) {
        if !switches.iter().any(|seen| seen.name == switch.setting.name) {
            switches.push(&switch.setting);
        }
    }
    let others = module.families.iter().flat_map(|family| family.settings);
    config::apply_arguments(
        &Vec::from_iter(others.chain(switches.iter().copied())),
        args,
    )?;

    // redis.conf may switch a family off, so it is read for the switches first.
    if let Some(taken) = (switches.iter()).find(|switch| !switch.register(call, module.name, true))
    {
        return Err(format!("the setting {} is taken", taken.name).into());
    }
    config::apply_file(call, &[])?;

    let is_on = |family: &&Family| family.switch.is_none_or(|switch| (switch.is_on)());
    let families: Vec<_> = module.families.iter().copied().filter(is_on).collect();
    let mut types = Vec::new();
    for family in &families {
        types.extend(register_family(family, call, module.name)?);
    }
    config::apply_file(call, &switches)?;
    Ok((families, types))
}

fn register_family(family: &Family, call: &Call, module: &CStr) -> Result<Vec<Registered>> {
    let advice = family.switch.map_or("", |switch| switch.advice);
    let taken = |what: &str, name: &str| format!("another module has the {what} {name}. {advice}");
    // SAFETY: the module is loading.
    let has_category = unsafe {
        raw::RedisModule_AddACLCategory
            .is_some_and(|add| add(call.raw, family.category.as_ptr()) == OK)
    };
    for entry in family.commands {
        let name = entry.command.name.to_string_lossy();
        if !entry.create(call) {
            return Err(taken("command", &name).into());
        }
        if !entry.describe(call, has_category.then_some(family.category)) {
            return Err(format!("the server refused the description of {name}").into());
        }
    }
    if let Some(setting) = (family.settings.iter()).find(|one| !one.register(call, module, false)) {
        return Err(taken("setting", setting.name).into());
    }
    let mut siblings = family.types.iter().flat_map(|row| row.siblings);
    if let Some(lost) = siblings.find(|&&one| family.types.iter().all(|row| row.stored != one)) {
        return Err(format!("the type {} is missing from its family's list", lost.name).into());
    }
    let register = |row: &Type| {
        (row.register(call, family.policy)).ok_or_else(|| taken("type", row.stored.name).into())
    };
    family.types.iter().map(register).collect()
}
