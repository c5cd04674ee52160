//! The kinds of value that a key can take, and how each is read and written.

/// The values that a key may take.
pub(super) trait Domain<T> {
    fn parse(&self, text: &str) -> Option<T>;
    fn describe(&self) -> String;
    fn toml(&self, value: T) -> String;
}

/// Whole numbers between two bounds, both included.
#[derive(Clone, Copy)]
pub(super) enum Numbers {
    All(u32, u32),
    PowersOfTwo(u32, u32),
    MultiplesOf(u32, u32, u32),
}

impl Domain<u32> for Numbers {
    fn parse(&self, text: &str) -> Option<u32> {
        let units = [
            ("KiB", 1 << 10),
            ("MiB", 1 << 20),
            ("GiB", 1 << 30),
            ("", 1),
        ];
        let (digits, unit) = (units.into_iter())
            .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?.trim_end(), unit)))?;
        let value = crate::assembly::parse_unsigned(digits)?.checked_mul(unit)?;
        let value = u32::try_from(value).ok()?;
        let (least, most, fits) = match *self {
            Self::All(least, most) => (least, most, true),
            Self::PowersOfTwo(least, most) => (least, most, value.is_power_of_two()),
            Self::MultiplesOf(step, least, most) => (least, most, value % step == 0),
        };
        (fits && (least..=most).contains(&value)).then_some(value)
    }

    fn describe(&self) -> String {
        match self {
            Self::All(least, most) => format!("{least} to {most}"),
            Self::PowersOfTwo(least, most) => format!("a power of two from {least} to {most}"),
            Self::MultiplesOf(step, least, most) => {
                format!("a multiple of {step} from {least} to {most}")
            }
        }
    }

    fn toml(&self, value: u32) -> String {
        value.to_string()
    }
}

/// Numbers, or a word that leaves the number to other keys.
pub(super) struct Or(pub &'static str, pub Numbers);

impl Domain<Option<u32>> for Or {
    fn parse(&self, text: &str) -> Option<Option<u32>> {
        match text == self.0 {
            true => Some(None),
            false => self.1.parse(text).map(Some),
        }
    }

    fn describe(&self) -> String {
        format!("{}, or {}", self.0, self.1.describe())
    }

    fn toml(&self, value: Option<u32>) -> String {
        value.map_or_else(|| format!("{:?}", self.0), |number| self.1.toml(number))
    }
}

/// How many there are of something that may be left out.
pub(super) struct ZeroOr(pub Numbers);

impl Domain<u32> for ZeroOr {
    fn parse(&self, text: &str) -> Option<u32> {
        Numbers::All(0, 0).parse(text).or(self.0.parse(text))
    }

    fn describe(&self) -> String {
        format!("0, or {}", self.0.describe())
    }

    fn toml(&self, value: u32) -> String {
        self.0.toml(value)
    }
}

pub(super) struct Flag;

impl Domain<bool> for Flag {
    fn parse(&self, text: &str) -> Option<bool> {
        text.parse().ok()
    }

    fn describe(&self) -> String {
        "true or false".to_owned()
    }

    fn toml(&self, value: bool) -> String {
        value.to_string()
    }
}

/// Whether a mechanism is built. With `auto`, other keys decide.
pub(super) struct Switch;

impl Domain<Option<bool>> for Switch {
    fn parse(&self, text: &str) -> Option<Option<bool>> {
        match text {
            "auto" => Some(None),
            _ => text.parse().ok().map(Some),
        }
    }

    fn describe(&self) -> String {
        "auto, true or false".to_owned()
    }

    fn toml(&self, value: Option<bool>) -> String {
        value.map_or_else(|| "\"auto\"".to_owned(), |it| it.to_string())
    }
}

/// The variants of an enum, by name.
pub(super) struct Choices<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Domain<T> for Choices<T> {
    fn parse(&self, text: &str) -> Option<T> {
        self.0
            .iter()
            .find(|(name, _)| *name == text)
            .map(|&(_, value)| value)
    }

    fn describe(&self) -> String {
        let names: Vec<&str> = self.0.iter().map(|&(name, _)| name).collect();
        format!("one of {}", names.join(", "))
    }

    fn toml(&self, value: T) -> String {
        let named = self.0.iter().filter(|(_, choice)| *choice == value);
        named.map(|(name, _)| format!("{name:?}")).collect()
    }
}
