//! A bar chart of runs' cycles, split by their causes.

mod speedups;

use heddle_sim::{CycleUse, CycleUses};
use svg::Document;
use svg::node::element::{Line, Rectangle, Text, Title};

pub use self::speedups::Speedups;
use crate::uses::colour;

/// In pixels.
const MARGIN: f64 = 24.0;
const CHARACTER: f64 = 7.4;
const ROW: f64 = 30.0;
const BAR_HEIGHT: f64 = 20.0;
const LONGEST_BAR: f64 = 560.0;
const TOP: f64 = 64.0;
const KEY_WIDTH: f64 = 190.0;
const KEY_ROW: f64 = 20.0;
const KEYS_A_ROW: usize = 3;

const INK: &str = "#1d2530";
const FAINT_INK: &str = "#66707d";

/// One run.
pub struct Bar {
    pub label: String,
    /// If it finished: its cycles, and the proportions of their causes.
    pub cycles: Option<(u64, CycleUses)>,
}

impl Bar {
    fn cycles_of(&self, kind: CycleUse) -> u64 {
        let share = |(cycles, uses): (u64, CycleUses)| match uses.total() {
            0 => cycles * u64::from(kind == CycleUse::Idle),
            total => (u128::from(uses.get(kind)) * u128::from(cycles) / u128::from(total)) as u64,
        };
        self.cycles.map_or(0, share)
    }
}

/// An SVG image of the `launches`. One that did not finish gets a note in its place.
pub fn plot(title: &str, launches: &[Bar]) -> String {
    let most = launches
        .iter()
        .filter_map(|it| Some(it.cycles?.0))
        .max()
        .unwrap_or(1);
    let is_seen = |&&kind: &&CycleUse| launches.iter().any(|it| it.cycles_of(kind) > 0);
    let kinds = Vec::from_iter(CycleUse::ALL.iter().filter(is_seen).copied());
    let longest_label = launches.iter().map(|it| it.label.chars().count()).max();
    let left = MARGIN + CHARACTER * longest_label.unwrap_or(0) as f64 + 12.0;
    let x_of = |cycles: u64| left + LONGEST_BAR * cycles as f64 / most as f64;
    let bottom = TOP + ROW * launches.len() as f64;
    let width = left + LONGEST_BAR + 90.0 + MARGIN;
    let height = bottom + 52.0 + KEY_ROW * kinds.len().div_ceil(KEYS_A_ROW) as f64 + MARGIN / 2.0;

    let mut image = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("font-family", "system-ui, sans-serif")
        .set("font-size", 13)
        .add(rectangle((0.0, 0.0), (width, height), "white"))
        .add(
            text(title, MARGIN, 34.0, INK)
                .set("font-size", 17)
                .set("font-weight", 600),
        );
    for tick in (0..=most).step_by(tick_step(most) as usize) {
        let x = x_of(tick);
        let line = Line::new()
            .set("x1", x)
            .set("x2", x)
            .set("y1", TOP - 8.0)
            .set("y2", bottom);
        image = image
            .add(line.set("stroke", "#e2e6ec"))
            .add(text(&grouped(tick), x, bottom + 16.0, FAINT_INK).set("text-anchor", "middle"));
    }
    for (row, bar) in launches.iter().enumerate() {
        let top = TOP + ROW * row as f64;
        let baseline = top + BAR_HEIGHT - 5.0;
        image = image.add(text(&bar.label, left - 12.0, baseline, INK).set("text-anchor", "end"));
        let mut total = 0;
        for &it in &kinds {
            let count = bar.cycles_of(it);
            let size = (x_of(count) - left, BAR_HEIGHT);
            let hint = Title::new(format!("{}: {} cycles", it.label(), grouped(count)));
            image = image.add(rectangle((x_of(total), top), size, colour(it)).add(hint));
            total += count;
        }
        let note = bar
            .cycles
            .map_or("did not finish".to_owned(), |it| grouped(it.0));
        image = image.add(text(&note, x_of(total) + 8.0, baseline, INK));
    }
    for (index, &it) in kinds.iter().enumerate() {
        let x = left + KEY_WIDTH * (index % KEYS_A_ROW) as f64;
        let y = bottom + 42.0 + KEY_ROW * (index / KEYS_A_ROW) as f64;
        image = image
            .add(rectangle((x, y), (12.0, 12.0), colour(it)))
            .add(text(it.label(), x + 18.0, y + 11.0, INK));
    }
    format!("{image}\n")
}

fn text(words: &str, x: f64, y: f64, colour: &str) -> Text {
    // XML has no way to write a control character.
    let text = Text::new(words.replace(char::is_control, " "));
    text.set("x", x).set("y", y).set("fill", colour)
}

fn rectangle((x, y): (f64, f64), (width, height): (f64, f64), colour: &str) -> Rectangle {
    let placed = Rectangle::new().set("x", x).set("y", y);
    placed
        .set("width", width)
        .set("height", height)
        .set("fill", colour)
}

/// 1, 2 or 5 times a power of ten, such that up to six steps reach `most`.
fn tick_step(most: u64) -> u64 {
    let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps
        .into_iter()
        .find(|step| most / step < 6)
        .unwrap_or(most)
}

fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
