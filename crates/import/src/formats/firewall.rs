//! Lists in the words of a firewall or a web server: nginx, Apache, ipset, iptables and
//! PeerGuardian.

use anyhow::{Result, ensure};

use crate::columns::{Bounds, LIST};
use crate::rows::Rows;
use crate::show::quoted;
use crate::text::notation::{is_written_out, lacks_a_digit, resembles_address};
use crate::text::{Cells, Lines, SPACES, Splitter, is_comment, now};

/// How many lines are looked at to recognise such a list.
const SAMPLE_LINES: usize = 100;

/// Words with which ufw narrows a rule to some of a range's traffic.
const UFW_LIMITS: [&str; 4] = ["to", "port", "proto", "app"];

/// Each prefix or option that is taken off a rule has the rest parsed again.
const MAX_STEPS: usize = 8;

/// What one rule says. One without ranges, such as `deny all` or ipset's `create`, is passed over.
#[derive(Default)]
struct Rule<'a> {
    ranges: Vec<&'a str>,
    /// Whether it lets the ranges in or keeps them out, if it says so.
    allows: Option<bool>,
    /// ipset's name for the set.
    list: &'a str,
    description: String,
    /// How many seconds it lasts, or 0 for ever.
    timeout: u32,
}

impl<'a> Rule<'a> {
    /// The rule in these words, unless they say more than a table can, such as a port.
    fn parse(words: &[&'a str], steps: usize) -> Option<Self> {
        let again = |words: &[&'a str]| Self::parse(words, steps.checked_sub(1)?);
        let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        let access = |allows, from: usize, to: usize| {
            let ranges = words[from..to].iter().copied();
            Some(Self {
                ranges: ranges
                    .filter(|word| !word.eq_ignore_ascii_case("all"))
                    .collect(),
                allows: Some(allows),
                ..Self::default()
            })
        };
        let position = |part: &[&str]| lower.windows(part.len()).position(|it| it == part);
        let described = |rule: &[&'a str], comment: &[&str]| {
            let description = comment.join(" ").trim_matches('\'').to_owned();
            Some(Self {
                description,
                ..again(rule)?
            })
        };
        match lower[..] {
            ["ufw", "insert", _, ..] => again(&words[3..]),
            [
                "sudo" | "ipset" | "iptables" | "ip6tables" | "ufw" | "prepend",
                ..,
            ] => again(&words[1..]),
            ["-a" | "-i", ..] if lower.contains(&"--comment") => {
                let at = position(&["-m", "comment", "--comment"])?;
                // Quotes of the shell's other kind leave a comment in several words.
                let rest = words.get(at + 3..).filter(|rest| !rest.is_empty())?;
                let last = match rest[0].starts_with('\'') {
                    true => rest.iter().position(|word| word.ends_with('\''))?,
                    false => 0,
                };
                described(&[&words[..at], &rest[last + 1..]].concat(), &rest[..=last])
            }
            ["allow" | "deny" | "reject", "in", ..] => again(&[&words[..1], &words[2..]].concat()),
            ["allow" | "deny" | "reject", ..] if lower.contains(&"comment") => {
                let at = position(&["comment"])?;
                described(&words[..at], &words[at + 1..])
            }
            [verb @ ("allow" | "deny" | "reject"), "from", _]
            | [verb @ ("allow" | "deny" | "reject"), "from", _, "to", "any"] => {
                access(verb == "allow", 2, 3)
            }
            [_, "from", ..] if lower.iter().any(|word| UFW_LIMITS.contains(word)) => None,
            [verb @ ("allow" | "deny"), "from", _, ..] => access(verb == "allow", 2, words.len()),
            [verb @ ("allow" | "deny"), _] => access(verb == "allow", 1, 2),
            ["require", "ip", _, ..] => access(true, 2, words.len()),
            ["require", "not", "ip", _, ..] => access(false, 3, words.len()),
            ["-a" | "-i", _, "-s", _, "-j", "accept"] => access(true, 3, 4),
            ["-a" | "-i", _, "-s", _, "-j", "drop" | "reject"]
            | ["-a" | "-i", _, "-s", _, "-j", "reject", "--reject-with", _] => access(false, 3, 4),
            ["add", _, _, ..] => Self::in_ipset(words, &lower),
            ["create" | "flush" | "order" | "-p" | "-n", _, ..]
            | ["require", "all", _]
            | ["<requireall>" | "</requireall>" | "*filter" | "commit"]
            | [_, "accept" | "drop" | "-", "[0:0]"] => Some(Self::default()),
            _ => None,
        }
    }

    /// `add SET RANGE`, and its options.
    fn in_ipset(words: &[&'a str], lower: &[&str]) -> Option<Self> {
        let mut rule = Self {
            ranges: vec![words[2]],
            list: words[1],
            ..Self::default()
        };
        let mut options = lower.iter().zip(words).skip(3);
        while let Some((&option, _)) = options.next() {
            let mut value = || options.next().map(|(_, &value)| value);
            match option {
                "-exist" | "-!" => {}
                "timeout" => rule.timeout = value()?.parse().ok()?,
                "comment" => rule.description = value()?.to_owned(),
                "packets" | "bytes" => drop(value()?),
                _ => return None,
            }
        }
        Some(rule)
    }

    /// PeerGuardian's `description:first-last`, where the description may hold colons too.
    fn labelled(line: &'a str) -> Option<Self> {
        let (description, range) = line.rsplit_once(':')?;
        let is_range = range.contains('-') && is_written_out(range.as_bytes());
        (is_range && !is_written_out(line.as_bytes())).then(|| Self {
            ranges: vec![range],
            description: description.trim().to_owned(),
            ..Self::default()
        })
    }
}

/// Cuts lines into rules.
struct Parser {
    splitter: Splitter,
    words: Cells,
}

impl Parser {
    fn new() -> Self {
        let mut splitter = Splitter::new(SPACES);
        splitter.comments_anywhere = true;
        let words = Cells::default();
        Self { splitter, words }
    }

    /// The rules of a line, if it holds nothing else. nginx ends each with a semicolon.
    fn rules<'a>(&'a mut self, line: &'a [u8]) -> Option<Vec<Rule<'a>>> {
        // A description may start with any word, but a comment after a rule may look like one.
        let labelled = Rule::labelled(str::from_utf8(line).ok()?);
        if labelled.is_some() && !line.contains(&b'#') {
            return labelled.map(|rule| vec![rule]);
        }
        self.splitter.split(line, &mut self.words);
        let words = self.words.iter().filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(str::from_utf8).collect::<Result<_, _>>().ok()?;
        let is_nginx = !line.contains(&b'"');
        let statements = words.split_inclusive(|word| is_nginx && word.ends_with(';'));
        let rules = statements.map(|words| {
            let words = words.iter().map(|word| word.trim_end_matches(';'));
            Rule::parse(
                &words.filter(|word| !word.is_empty()).collect::<Vec<_>>(),
                MAX_STEPS,
            )
        });
        let rules: Option<Vec<_>> = rules.collect();
        let rules = rules.filter(|_| !self.words.open);
        rules.or_else(|| Some(vec![labelled?]))
    }
}

/// Whether a line that gives no [`Rule`] is a firewall's all the same, as one with a port is.
fn is_narrower_rule(line: &str) -> bool {
    let line = line.to_lowercase();
    let words: Vec<_> = line.split_whitespace().collect();
    let is_range = |word: &&str| word.split(',').any(|it| is_written_out(it.as_bytes()));
    match words[..] {
        [
            "-a" | "-i" | "sudo" | "ipset" | "iptables" | "ip6tables" | "ufw",
            ..,
        ]
        | ["allow" | "deny" | "reject", "from" | "in" | "proto", ..] => words.iter().any(is_range),
        ["add", _, member, ..] => is_range(&member),
        _ => false,
    }
}

/// Whether the line is nftables's, whose sets run over lines and mean nothing without their rules.
pub fn is_nftables(line: &[u8]) -> bool {
    let words = line
        .split(u8::is_ascii_whitespace)
        .filter(|it| !it.is_empty());
    let words: Vec<_> = words.take(6).collect();
    match words[..] {
        [b"table" | b"set" | b"chain", _, b"{", ..]
        | [b"table", _, _, b"{", ..]
        | [b"elements", b"=", ..]
        | [b"define", _, b"=", ..]
        | [b"flush", b"ruleset"]
        | [b"ip" | b"ip6", b"saddr" | b"daddr", ..]
        | [b"nft", b"add" | b"insert", ..]
        | [b"sudo", b"nft", ..] => true,
        // ipset would have an address there.
        [b"add" | b"insert", b"element" | b"rule", table, _, ..] => !is_written_out(table),
        _ => [&b"{\"nftables\""[..], b"\"nftables\":"]
            .iter()
            .any(|key| line.starts_with(key)),
    }
}

/// Whether at least half of a file's first lines, without its comments, are rules.
pub fn recognises<'a>(lines: impl Iterator<Item = &'a [u8]>) -> bool {
    let (mut parser, mut seen, mut fitting) = (Parser::new(), 0, 0);
    for line in lines.take(SAMPLE_LINES) {
        // An encoding that is not named must not hide the format, or the error would mislead.
        let line = String::from_utf8_lossy(line);
        let Some(rules) = parser.rules(line.as_bytes()) else {
            seen += 1;
            fitting += usize::from(is_narrower_rule(&line));
            continue;
        };
        let mut ranges = rules.iter().flat_map(|rule| &rule.ranges).peekable();
        if ranges.peek().is_some() {
            seen += 1;
            fitting += usize::from(ranges.all(|range| is_written_out(range.as_bytes())));
        }
    }
    fitting > 0 && 2 * fitting >= seen
}

pub fn read(mut lines: Lines, rows: &mut Rows) -> Result<()> {
    rows.layout("firewall rules");
    rows.mark_as_list();
    let (name, mut parser, now) = (lines.name.clone(), Parser::new(), now());
    let fields = [LIST, "description"].map(|name| rows.records.field(name));
    let (mut first_verdict, mut has_begun) = (None, false);
    while let Some(line) = lines.next_text()? {
        rows.check_memory()?;
        if is_comment(line.text) {
            continue;
        }
        let Some(rules) = parser.rules(line.text) else {
            if !has_begun && !line.text.split(|&byte| byte == b' ').any(resembles_address) {
                rows.report.skip_titles(1);
            } else if !line.ended {
                rows.stops_partway(line.number);
            } else {
                let cause = "is not a rule about whole ranges alone";
                rows.bad_row(line.number, format!("{} {cause}", quoted(line.text)));
            }
            continue;
        };
        for rule in rules.iter().filter(|rule| !rule.ranges.is_empty()) {
            has_begun = true;
            if let Some(allows) = rule.allows {
                let (first, first_line) = *first_verdict.get_or_insert((allows, line.number));
                ensure!(
                    allows == first,
                    "{name}: it mixes allow and deny, and a table would match both (see lines \
                     {first_line} and {}); import each kind into a key of its own",
                    line.number
                );
            }
            if !rule.list.is_empty() {
                rows.join_repeats();
            }
            let values = [rule.list, &rule.description].map(str::as_bytes);
            let record = rows.records.record(fields.into_iter().zip(values));
            let expires_at = (rule.timeout > 0).then(|| now + 1000 * u64::from(rule.timeout));
            for range in &rule.ranges {
                let span = Bounds::Range(0).read(&range.trim().as_bytes());
                let is_whole = is_written_out(range.as_bytes());
                match (span, &record) {
                    _ if !line.ended && (!is_whole || lacks_a_digit(range.as_bytes())) => {
                        rows.stops_partway(line.number);
                    }
                    (Err(cause), _) => rows.bad_row(line.number, cause),
                    (_, Err(cause)) => rows.bad_row(line.number, cause),
                    // Apache's `Deny from 10` is 10.0.0.0/8, and no address as a number.
                    _ if !is_whole => {
                        let cause = format!("{} is no whole address", quoted(range));
                        rows.bad_row(line.number, cause);
                    }
                    (Ok(span), Ok(record)) => {
                        rows.observe_host_bits(Bounds::Range(0), &range.as_bytes(), span);
                        rows.push(span, *record, expires_at, line.number);
                    }
                }
            }
        }
    }
    Ok(())
}
