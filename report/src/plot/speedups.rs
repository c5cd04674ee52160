//! The usual figure of a paper: a group of bars for each program, and one for their geometric mean.

use svg::Document;
use svg::node::element::{Line, Title};

use super::{CHARACTER, FAINT_INK, INK, KEY_ROW, MARGIN, rectangle, text, tick_step};

/// In pixels.
const HEIGHT: f64 = 240.0;
const LEFT: f64 = 64.0;
const BAR_WIDTH: f64 = 16.0;
const GROUP_GAP: f64 = 24.0;
const LEAST_WIDTH: f64 = 420.0;

/// Okabe and Ito's, which readers who are colour-blind can tell apart. Further bars get paler.
const COLOURS: [&str; 8] = [
    "#999999", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
];

/// How much faster each of several programs is on each of several configurations than on the first.
pub struct Speedups {
    pub configurations: Vec<String>,
    /// Each one's name, and its speed-up on each configuration on which it finished.
    pub programs: Vec<(String, Vec<Option<f64>>)>,
}

impl Speedups {
    /// The geometric mean for each configuration. One that lacks any program has none.
    pub fn means(&self) -> Vec<Option<f64>> {
        let mean = |column| {
            let logarithms = self
                .programs
                .iter()
                .map(|(_, it)| it.get(column).copied().flatten().map(f64::ln));
            Some((logarithms.sum::<Option<f64>>()? / self.programs.len() as f64).exp())
        };
        (0..self.configurations.len()).map(mean).collect()
    }

    pub fn svg(&self) -> String {
        let mean = (self.programs.len() > 1).then(|| ("geometric mean".to_owned(), self.means()));
        let groups = Vec::from_iter(self.programs.iter().chain(&mean));
        let most = groups
            .iter()
            .flat_map(|it| &it.1)
            .flatten()
            .fold(1.0, |most, &it| it.max(most));
        let step = tick_step((100.0 * most) as u64) as f64 / 100.0;
        let ticks = (most / step).floor() as u32 + 1;

        let bars = BAR_WIDTH * self.configurations.len() as f64;
        let pitch = (bars + GROUP_GAP).max(LEAST_WIDTH / groups.len() as f64);
        let right = LEFT + pitch * groups.len() as f64;
        let key_width = widest(&self.configurations) + 34.0;
        let keys_a_row = (((right - LEFT) / key_width) as usize).max(1);
        let bottom =
            MARGIN + KEY_ROW * self.configurations.len().div_ceil(keys_a_row) as f64 + HEIGHT;
        let y_of = |speedup: f64| bottom - HEIGHT * speedup / (step * f64::from(ticks));
        // Names that would touch hang at a slant, towards the right.
        let name_width = widest(groups.iter().map(|it| &it.0));
        let slant = if name_width > pitch { name_width } else { 0.0 };
        let (width, height) = (
            (right + 0.87 * slant).max(LEFT + key_width) + MARGIN,
            bottom + 0.5 * slant + 12.0 + MARGIN,
        );

        let mut image = Document::new()
            .set("viewBox", (0, 0, width, height))
            .set("width", width)
            .set("font-family", "Helvetica, Arial, sans-serif")
            .set("font-size", 13)
            .add(rectangle((0.0, 0.0), (width, height), "white"));
        let rule = |speedup, colour| {
            Line::new()
                .set("x1", LEFT)
                .set("x2", right)
                .set("y1", y_of(speedup))
                .set("y2", y_of(speedup))
                .set("stroke", colour)
        };
        for speedup in (0..=ticks).map(|tick| step * f64::from(tick)) {
            let label = text(
                &format!("{speedup:.1}"),
                LEFT - 8.0,
                y_of(speedup) + 4.0,
                FAINT_INK,
            );
            image = image
                .add(rule(speedup, "#e2e6ec"))
                .add(label.set("text-anchor", "end"));
        }
        let axis = text("Speed-up", HEIGHT / 2.0 - bottom, MARGIN - 4.0, INK);
        image = image.add(
            axis.set("transform", "rotate(-90)")
                .set("text-anchor", "middle"),
        );

        let swatch = |column: usize, corner, size| {
            let opacity = 1.0 / (1 + column / COLOURS.len()) as f64;
            rectangle(corner, size, COLOURS[column % COLOURS.len()])
                .set("fill-opacity", opacity)
                .set("stroke", INK)
                .set("stroke-width", 0.5)
        };
        for (column, label) in self.configurations.iter().enumerate() {
            let (x, y) = (
                LEFT + key_width * (column % keys_a_row) as f64,
                MARGIN / 2.0 + KEY_ROW * (column / keys_a_row) as f64,
            );
            image = image.add(swatch(column, (x, y), (12.0, 12.0))).add(text(
                label,
                x + 18.0,
                y + 11.0,
                INK,
            ));
        }
        for (index, (name, speedups)) in groups.iter().enumerate() {
            let middle = LEFT + pitch * (index as f64 + 0.5);
            for (column, (speedup, label)) in speedups.iter().zip(&self.configurations).enumerate()
            {
                let x = middle - bars / 2.0 + BAR_WIDTH * column as f64;
                image = match *speedup {
                    Some(it) => {
                        let hint =
                            Title::new(format!("{label}: {it:.3}").replace(char::is_control, " "));
                        image.add(
                            swatch(column, (x, y_of(it)), (BAR_WIDTH, bottom - y_of(it))).add(hint),
                        )
                    }
                    None => image.add(text("×", x + 4.0, bottom - 4.0, FAINT_INK)),
                };
            }
            let mut label = text(name, middle, bottom + 18.0, INK);
            label = match slant > 0.0 {
                true => label.set(
                    "transform",
                    format!("rotate(30 {middle} {})", bottom + 18.0),
                ),
                false => label.set("text-anchor", "middle"),
            };
            image = image.add(label.set(
                "font-weight",
                if index == self.programs.len() {
                    700
                } else {
                    400
                },
            ));
        }
        format!(
            "{}\n",
            image
                .add(rule(0.0, INK))
                .add(rule(1.0, INK).set("stroke-dasharray", "4 3"))
        )
    }
}

/// About how wide the longest of some texts is.
fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    CHARACTER
        * texts
            .into_iter()
            .map(|it| it.chars().count())
            .max()
            .unwrap_or(0) as f64
}
