//! The results, printed as the rows of a Markdown table.

/// How often each piece of work is timed, ours and the peer's in turn.
pub const ROUNDS: usize = 5;

/// One piece of work: a cost for each round. `peer` is empty where there is no peer.
#[derive(Default)]
pub struct Costs {
    pub ours: Vec<f64>,
    pub peer: Vec<f64>,
}

/// The most memory that we may take.
#[derive(Clone, Copy)]
pub enum Ceiling {
    TimesPeer(f64),
    /// In the row's unit.
    Amount(f64),
}

#[derive(Default)]
pub struct Report {
    met: usize,
    missed: Vec<String>,
    ratios: Vec<(String, f64)>,
}

impl Report {
    pub fn begin() -> Self {
        println!("| Work | Ours | Peer | Ratio | Spread | Target | Met |");
        println!("|---|--:|--:|--:|--:|--:|---|");
        Self::default()
    }

    /// The ratio is the median over the rounds of the peer's cost to ours.
    pub fn speed(&mut self, work: &str, unit: &str, costs: &Costs, target: Option<f64>) {
        let ours = amount(median(&costs.ours), unit);
        let goal = target
            .map(|target| format!("{target}x faster"))
            .unwrap_or_default();
        if costs.peer.is_empty() {
            return self.row([work, &ours, "", "", "", &goal], None);
        }
        let ratios: Vec<_> = costs
            .peer
            .iter()
            .zip(&costs.ours)
            .map(|(peer, ours)| peer / ours)
            .collect();
        let ratio = median(&ratios);
        let [low, high] = [f64::min, f64::max].map(|pick| ratios.iter().copied().fold(ratio, pick));
        let (peer, spread) = (
            amount(median(&costs.peer), unit),
            format!("{low:.2}-{high:.2}"),
        );
        self.ratios.push((work.to_owned(), ratio));
        let met = target.map(|target| ratio >= target);
        self.row(
            [work, &ours, &peer, &format!("{ratio:.2}x"), &spread, &goal],
            met,
        );
    }

    /// The ratio is our memory to the peer's.
    pub fn memory(&mut self, work: &str, unit: &str, ours: f64, peer: Option<f64>, most: Ceiling) {
        let (goal, limit) = match most {
            Ceiling::TimesPeer(times) => (format!("{times}x"), peer.map(|peer| peer * times)),
            Ceiling::Amount(limit) => (amount(limit, unit), Some(limit)),
        };
        let ratio = peer
            .map(|peer| format!("{:.2}x", ours / peer))
            .unwrap_or_default();
        let peer = peer.map(|peer| amount(peer, unit)).unwrap_or_default();
        let met = limit.map(|limit| ours <= limit);
        self.row(
            [
                work,
                &amount(ours, unit),
                &peer,
                &ratio,
                "",
                &format!("at most {goal}"),
            ],
            met,
        );
    }

    /// A measurement with no peer and no target.
    pub fn figure(&mut self, work: &str, unit: &str, value: f64) {
        self.row([work, &amount(value, unit), "", "", "", ""], None);
    }

    /// Says what was left out, and why.
    pub fn skip(&self, reason: &str) {
        eprintln!("note: {reason}");
    }

    pub fn finish(self) {
        if let Some(svg) = crate::chart::svg(&self.ratios) {
            std::fs::write("target/speed.svg", svg).unwrap();
            eprintln!("note: the chart is in target/speed.svg");
        }
        println!("\n{} targets met, {} missed", self.met, self.missed.len());
        self.missed
            .iter()
            .for_each(|work| println!("missed: {work}"));
    }

    fn row(&mut self, cells: [&str; 6], met: Option<bool>) {
        let verdict = met.map_or("", |met| if met { "yes" } else { "NO" });
        println!("| {} | {verdict} |", cells.join(" | "));
        match met {
            Some(true) => self.met += 1,
            Some(false) => self.missed.push(cells[0].to_owned()),
            None => {}
        }
    }
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

fn amount(value: f64, unit: &str) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$} {unit}")
}
