//! `--exclude` changes no answer outside it.

use bloomrange_iptable::{Address, Table};

use crate::rig::Rig;

fn answer(table: &Table, number: u32) -> Option<Vec<u8>> {
    let address: Address = number.to_string().parse().unwrap();
    let mut fields = table.get(address, 0)?.fields;
    fields.next().map(|(_, value)| value.to_vec())
}

#[test]
fn random_rows_answer_as_before_outside_random_holes() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut rig = Rig::default();
    for _ in 0..300 {
        let [rows, holes] = [random.usize(1..12), random.usize(1..4)];
        let mut range = |widest| {
            let first = random.u32(0..48);
            (first, first + random.u32(0..widest))
        };
        let rows = (0..rows).map(|row| (row, range(32)));
        let rows = rows.map(|(row, (first, last))| format!("{first},{last},r{row}\n"));
        let input = "start,end,name\n".to_owned() + &rows.collect::<String>();
        let holes: Vec<_> = (0..holes).map(|_| range(12)).collect();
        let args = holes
            .iter()
            .map(|(first, last)| format!("--exclude {first}-{last} "));
        let args: String = args.collect();

        rig.import("", &input).ok();
        let whole = rig.built.clone();
        rig.import(&args, &input).ok();
        for number in 0..80 {
            let is_excluded = holes
                .iter()
                .any(|&(first, last)| (first..=last).contains(&number));
            let expected = answer(&whole, number).filter(|_| !is_excluded);
            assert_eq!(
                answer(&rig.built, number),
                expected,
                "{number} {args}\n{input}"
            );
        }
    }
}

#[test]
fn a_row_does_not_give_way_to_one_that_expires_sooner() {
    let input = "start,end,expires-at\n0,100,\n60,120,4102444800\n";
    Rig::default()
        .import("--exclude 0-50", input)
        .fails_with("expires sooner");
}
