//! Text for the user in which settings stay data, so that each front end can spell them its own
//! way: `--target` on a command line, and `target` in a program.

use std::fmt;

use super::text::grouped;

/// Defines [`Setting`], with the name of each.
macro_rules! settings {
    ($($setting:ident $name:literal,)*) => {
        /// Something that the user can set, and that a [`Message`] may mention.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Setting {
            $(#[doc = concat!("`", $name, "`")] $setting,)*
        }

        impl Setting {
            /// Every setting.
            pub const ALL: &[Self] = &[$(Self::$setting),*];

            /// Its name in snake case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$setting => $name,)*
                }
            }
        }
    };
}

settings! {
    // Reading files
    Decimal "decimal",
    Delimiter "delimiter",
    Encoding "encoding",
    Header "header",
    LabelFromFilename "label_from_filename",
    LabelPattern "label_pattern",
    Missing "missing",
    Names "names",
    Sheet "sheet",
    Skip "skip",
    Strict "strict",
    // Columns
    Categorical "categorical",
    Features "features",
    Group "group",
    Ignore "ignore",
    Input "input",
    Normal "normal",
    Scale "scale",
    Target "target",
    Task "task",
    Time "time",
    // Windows
    Background "background",
    Events "events",
    FeatureSet "feature_set",
    Hop "hop",
    Magnitude "magnitude",
    Rate "rate",
    SplitAtLabels "split_at_labels",
    Vote "vote",
    Window "window",
    // Learning
    Algorithm "algorithm",
    Budget "budget",
    ClassWeight "class_weight",
    Criterion "criterion",
    EarlyStop "early_stop",
    Flash "flash",
    LearningRate "learning_rate",
    Like "like",
    MaxDepth "max_depth",
    MaxFeatures "max_features",
    MaxInstructions "max_instructions",
    MaxLeaves "max_leaves",
    MaxSteps "max_steps",
    MinGain "min_gain",
    MinImpurity "min_impurity",
    MinSamplesLeaf "min_samples_leaf",
    MinSamplesSplit "min_samples_split",
    Prune "prune",
    Ram "ram",
    Trees "trees",
    // Alarms
    FalseAlarms "false_alarms",
    MinRecall "min_recall",
    Positive "positive",
    Unknown "unknown",
    // Scoring
    Folds "folds",
    MinScore "min_score",
    Split "split",
    Test "test",
    TestSize "test_size",
    // Importing and writing
    Categories "categories",
    CategoryColumns "category_columns",
    Classes "classes",
    Codes "codes",
    Depth "depth",
    Force "force",
    Inline "inline",
    Name "name",
    Output "output",
    SelfTest "self_test",
    Strip "strip",
}

/// How a front end writes a setting, alone or with a value.
pub type Spelling = fn(Setting, Option<&str>) -> String;

#[derive(Clone, PartialEq, Eq)]
enum Part {
    Text(String),
    Setting(Setting, Option<String>),
}

/// A sentence or two for the user. `Display` writes a setting as `` `name = value` ``.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

impl Message {
    pub(crate) fn setting(setting: Setting, value: Option<String>) -> Self {
        Self(vec![Part::Setting(setting, value)])
    }

    /// This message, followed by another.
    pub(crate) fn then(mut self, other: impl Into<Self>) -> Self {
        self.0.extend(other.into().0);
        self
    }

    /// The first `most` messages with commas between them, and a count of the rest.
    pub(crate) fn listed(messages: Vec<Self>, most: usize) -> Self {
        let rest = messages.len().saturating_sub(most);
        let shown = messages.into_iter().take(most).reduce(|list, next| list.then(", ").then(next));
        let more = (rest > 0).then(|| Self::from(format!(" and {} more", grouped(rest))));
        shown.unwrap_or_default().then(more)
    }

    /// The settings that it mentions, each with the value that it suggests.
    pub fn settings(&self) -> impl Iterator<Item = (Setting, Option<&str>)> {
        self.0.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Setting(setting, value) => Some((*setting, value.as_deref())),
        })
    }

    /// The text, with each setting as `spelling` writes it.
    pub fn spelled(&self, spelling: Spelling) -> String {
        let spell = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Setting(setting, value) => spelling(*setting, value.as_deref()),
        };
        self.0.iter().map(spell).collect()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// `None` is the empty message.
impl From<Option<Self>> for Message {
    fn from(message: Option<Self>) -> Self {
        message.unwrap_or_default()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(|setting, value| match value {
            Some(value) => format!("`{} = {value}`", setting.name()),
            None => format!("`{}`", setting.name()),
        }))
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

/// Makes a [`Message`], either as `format!` does or from a row of parts. A part is a format string,
/// a `[Setting]`, a `[Setting = value]`, or `(an expression)` that gives text or a message:
///
/// ```text
/// message!("{name} has too many values; pass " [Task = "regress"] (more_advice))
/// ```
macro_rules! message {
    (@part [$setting:ident $(= $value:expr)?]) => {
        $crate::support::message::Message::setting(
            $crate::support::message::Setting::$setting,
            None$(.or(Some($value.to_string())))?,
        )
    };
    (@part $text:literal) => { format!($text) };
    (@part ($other:expr)) => { $other };
    ($text:literal, $($arguments:tt)*) => {
        $crate::support::message::Message::from(format!($text, $($arguments)*))
    };
    ($($part:tt)+) => {
        $crate::support::message::Message::default()
            $(.then($crate::support::message::message!(@part $part)))+
    };
}

pub(crate) use message;

#[cfg(test)]
mod tests {
    use super::Setting;

    #[test]
    fn each_front_end_spells_the_settings_and_leaves_the_text() {
        let column = "[Target] {x}";
        let message = message!("{column} is text; pass " [Task = "classify"] " or " [Ignore]);
        assert_eq!(message.to_string(), "[Target] {x} is text; pass `task = classify` or `ignore`");
        assert_eq!(
            message.spelled(|setting, _| setting.name().to_uppercase()),
            "[Target] {x} is text; pass TASK or IGNORE"
        );
        let settings: Vec<_> = message.settings().collect();
        assert_eq!(settings, [(Setting::Task, Some("classify")), (Setting::Ignore, None)]);
    }
}
