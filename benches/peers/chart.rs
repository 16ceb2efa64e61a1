//! The README's chart, drawn from a run's ratios.

use std::fmt::Write;

/// The rows that the chart shows, by the start of their names.
const HEADLINES: &[&str] = &[
    "`BF.MADD`, 10 million",
    "`BF.MEXISTS` hits, 10 million",
    "`BF.MEXISTS` misses, 100 million",
    "`BF.BULKEXISTS LINES` hits",
    "`BF.EXISTS` hits, 10 million",
    "`BF.EXISTS` misses, 3-day window",
    "`CF.MEXISTS` of 100, hits, filter of 10 million",
    "`CMS.INCRBY` of 100",
    "IPRANGE.GET, two fields, GeoLite2 City",
    "IPRANGE.BULKGET, two fields, GeoLite2 City, against a sorted",
];

const ROW_HEIGHT: usize = 28;
const LABEL_WIDTH: f64 = 520.0;
const BAR_WIDTH: f64 = 320.0;

/// `None` unless the run had every headline row and its peer.
pub fn svg(ratios: &[(String, f64)]) -> Option<String> {
    let find = |start: &&str| ratios.iter().find(|(work, _)| work.starts_with(start));
    let rows = HEADLINES.iter().map(find).collect::<Option<Vec<_>>>()?;
    let scale = BAR_WIDTH / rows.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let (width, height) = (
        LABEL_WIDTH + BAR_WIDTH + 60.0,
        (rows.len() + 2) * ROW_HEIGHT,
    );
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LABEL_WIDTH}' y='22' font-weight='bold'>Times faster than the peer (the line is 1x)</text>\n"
    );
    for (row, (work, ratio)) in rows.into_iter().enumerate() {
        let (top, length) = ((row + 1) * ROW_HEIGHT + 8, ratio * scale);
        let (label, baseline) = (work.replace('`', ""), top + 15);
        writeln!(
            svg,
            "<text x='{}' y='{baseline}' text-anchor='end'>{label}</text>\
             <rect x='{LABEL_WIDTH}' y='{top}' width='{length:.0}' height='20' fill='#2b6cb0'/>\
             <text x='{:.0}' y='{baseline}'>{ratio:.1}x</text>",
            LABEL_WIDTH - 10.0,
            LABEL_WIDTH + length + 6.0
        )
        .ok()?;
    }
    let (x, bottom) = (LABEL_WIDTH + scale, height - 16);
    Some(format!(
        "{svg}<path d='M{x:.0} 32V{bottom}' stroke='#222' stroke-dasharray='3 3'/>\n</svg>\n"
    ))
}
