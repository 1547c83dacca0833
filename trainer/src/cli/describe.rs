//! Words and JSON for what several commands report: a model, its score and its cost.

use crate::text::{counted, exact, grouped, hertz, listed, rounded};
use crate::{Compiled, Cpu, Dataset, Footprint, Form, Schema, Shape};
use serde_json::{Value, json};

use crate::cli::console::Fact;
use crate::cli::flags::Target;
use crate::cli::spelling::with_flags;

/// The word for `--task`.
pub fn task(schema: &Schema) -> Value {
    if schema.detects_anomalies() { json!("anomaly") } else { json!(schema.task()) }
}

/// What a model consists of.
pub fn model(model: &Compiled) -> String {
    let own = Shape::of(model);
    let regions = counted(own.regions, "region");
    match own.regions {
        0 => shape(own),
        _ if model.schema().detects_anomalies() => format!("{regions} of normal values"),
        _ => format!("{}, and {regions} of familiar values", shape(own)),
    }
}

/// When the answer is `anomaly` or `unknown`.
fn alarm(model: &Compiled) -> Option<Fact> {
    let (threshold, share) = model.threshold()?;
    let name = model.schema().novelty.as_ref()?.name();
    let share = rounded(100.0 * share);
    Some((
        "alarm",
        format!(
            "a score above {} is {name}, which is set for {share}% false alarms",
            grouped(threshold as usize)
        ),
    ))
}

pub fn shape(shape: Shape) -> String {
    let Shape { trees, leaves, depth, stumps, .. } = shape;
    let outline = format!("{}, {}, depth {depth}", counted(trees, "tree"), counted(leaves, "leaf"));
    match (stumps, leaves) {
        (0, _) => outline,
        (_, 1) => format!("1 sloped leaf of {}", counted(stumps, "stump")),
        _ => format!("{outline}, with {}", counted(stumps, "sloped stump")),
    }
}

/// How many classes there are, and the first `most` of them.
pub fn classes(classes: &[String], most: usize) -> String {
    format!("{} ({})", counted(classes.len(), "class"), listed(classes, most))
}

/// The name of each column that was left out, with the reason.
pub fn left_out(data: &Dataset) -> impl Iterator<Item = (&str, String)> {
    data.left_out().map(|column| (column.name.as_str(), with_flags(&column.reason.message())))
}

pub fn left_out_json(data: &Dataset) -> Value {
    left_out(data).map(|(name, reason)| json!({ "name": name, "reason": reason })).collect()
}

/// What a model takes on the device.
pub fn cost(model: &Compiled, target: Target) -> Vec<Fact> {
    let steps = counted(Shape::of(model).max_steps as usize, "step");
    let size = size(model, target.form, target.inline);
    let mut lines = Vec::from_iter(alarm(model));
    lines.push(("device", format!("{size}; at most {steps} a prediction")));
    lines.extend(footprint(model, target));
    let missing: Vec<String> = model.schema().missing_numbers().collect();
    if !missing.is_empty() {
        lines.push((
            "missing",
            format!("the model takes {} as missing, on the device too", listed(missing, 8)),
        ));
    }
    let schema = model.schema();
    let scaled = (0..schema.columns.len()).filter(|&column| schema.scale(column) != 1.0);
    let scaled = scaled.map(|it| format!("{} times {}", schema.columns[it].name, schema.scale(it)));
    let scaled = listed(scaled, 6);
    if !scaled.is_empty() {
        lines.push(("scale", format!("firmware passes {scaled}")));
    }
    lines.extend(stream(model, target).into_iter().flatten());
    lines
}

fn stream(model: &Compiled, Target { form, device, .. }: Target) -> Option<Vec<Fact>> {
    let window = model.schema().window.as_ref()?;
    let rate = window.rate.map_or(String::new(), |rate| format!(" at {}", hertz(rate.into())));
    let when = window
        .event_timing()
        .map_or(format!("every {}", window.hop), |_| "once for each event".to_owned());
    let samples = format!("{} samples{rate}, {when}", window.length);
    let vote =
        if window.vote > 1 { format!("; the last {} vote", window.vote) } else { String::new() };
    let features = counted(window.features.len(), "feature");
    let ram = counted(model.stream_bytes(form)?, "byte");
    let mean = grouped(model.mean_push(form, device)?);
    let worst = grouped(model.footprint(form, device).instructions);
    let unit = device.cpu.unit_of_work();
    let stream = if form == Form::Source { "the stream" } else { "a loaded stream" };
    let mut lines =
        vec![("window", format!("{samples}{vote}; {features}; {stream} takes {ram} of RAM"))];
    let Some([delay, quiet]) = window.event_timing() else {
        lines.push((
            "",
            format!(
                "a push takes at most {mean} {unit} on average, and {worst} when it ends a window"
            ),
        ));
        return Some(lines);
    };
    let watched = listed(window.watched_channels().map(|it| &model.schema().columns[it].name), 4);
    lines.extend([
        ("", format!("a push takes at most {mean} {unit} while it is silent, and {worst} when it answers")),
        ("trigger", format!("a change in {watched} starts an event; the answer comes {delay} samples later, and {quiet} quiet ones end it")),
    ]);
    Some(lines)
}

/// What it takes with its runtime. Beside a loaded model or branches, it also says what a table takes.
fn footprint(model: &Compiled, Target { form, device, inline }: Target) -> Vec<Fact> {
    let figures = |form| {
        let Footprint { flash, ram, instructions } = model.footprint(form, device);
        let [flash, ram, instructions] = [flash, ram, instructions].map(grouped);
        format!(
            "{flash} bytes of flash, {ram} of RAM and {instructions} {}",
            device.cpu.unit_of_work()
        )
    };
    let how = match form {
        Form::Source if inline => "as a table",
        Form::Source => "with the runtime",
        Form::Named | Form::Stripped => "with the loader",
    };
    let mut lines =
        vec![("firmware", format!("on {}, {how}: at most {}", device.cpu.phrase(), figures(form)))];
    if !inline && model.size(form) > device.cpu.largest_array() {
        let most = grouped(device.cpu.largest_array());
        let warning = format!("this may not compile: an array there holds at most {most} bytes");
        lines.push(("", warning + "; --flash finds a model that does"));
    }
    if form != Form::Source {
        let end = if device.cpu == Cpu::Avr { ".h" } else { ".rs" };
        lines.push(("", format!("as a {end} file: at most {}", figures(Form::Source))));
    }
    lines
}

fn size(model: &Compiled, form: Form, inline: bool) -> String {
    let bytes = counted(model.size(form), "byte");
    match form {
        Form::Source if inline => {
            format!("branches, whose size the compiler decides (as a table, {bytes})")
        }
        Form::Source => format!("{bytes} of tables"),
        Form::Named if model.schema().named => {
            let names = model.size(form) - model.size(Form::Stripped);
            format!("{bytes}, of which --strip would free {}", grouped(names))
        }
        Form::Named | Form::Stripped => bytes,
    }
}

/// The name of each input of the trees.
pub fn input_names(schema: &Schema) -> impl Iterator<Item = String> {
    (0..schema.inputs()).map(|input| schema.input_name(input))
}

/// An `f32` as an `f64` with the same few digits.
fn shortest(value: f32) -> f64 {
    exact(value).parse().unwrap_or(value.into())
}

/// The JSON fields that describe any model.
pub fn model_json(model: &Compiled, Target { form, device, inline }: Target) -> Value {
    let footprint = (!inline).then(|| model.footprint(form, device));
    let schema = model.schema();
    let shape = Shape::of(model);
    let categorical = schema.columns.iter().filter(|column| !column.labels.is_empty());
    let categories: Value = categorical.map(|column| (&column.name, &column.labels[..])).collect();
    let ranges = schema.columns.iter().zip(&schema.ranges);
    let ranges: serde_json::Map<_, _> = ranges
        .filter_map(|(column, range)| Some((column.name.clone(), json!((*range)?.map(shortest)))))
        .collect();
    let window = schema.window.as_ref().map(|window| {
        json!({
            "length": window.length,
            "hop": window.hop,
            "vote": window.vote,
            "events": window.event_timing().map(|[delay, quiet]| json!({
                "delay": delay,
                "quiet": quiet,
                "watched": Vec::from_iter(window.watched_channels().map(|it| &schema.columns[it].name)),
                "background": window.background().map(|class| &schema.classes()[class]),
            })),
            "rate_hz": window.rate.map(shortest),
            "features": input_names(schema).collect::<Vec<_>>(),
            "ram_bytes": model.stream_bytes(form),
            "mean_push_instructions": model.mean_push(form, device).filter(|_| !inline),
        })
    });
    json!({
        "task": task(schema),
        "target": schema.target.name,
        "features": schema.columns.iter().map(|column| &column.name).collect::<Vec<_>>(),
        "categories": categories,
        "ranges": ranges,
        "scales": (0..schema.columns.len()).map(|it| schema.scale(it)).collect::<Vec<_>>(),
        "missing": schema.missing_numbers().collect::<Vec<_>>(),
        "classes": schema.classes(),
        "input": schema.input.name(),
        "window": window,
        "trees": shape.trees,
        "leaves": shape.leaves,
        "depth": shape.depth,
        "stumps": shape.stumps,
        "regions": shape.regions,
        "threshold": model.threshold().map(|it| it.0),
        "max_steps": shape.max_steps,
        "probabilities": model.has_probabilities(),
        "device_bytes": model.size(form),
        "stripped_bytes": model.size(Form::Stripped),
        "table_bytes": model.size(Form::Source),
        "cpu": device.cpu.name(),
        "runtime_bytes": footprint.map(|it| it.flash - model.size(form)),
        "flash_bytes": footprint.map(|it| it.flash),
        "ram_bytes": footprint.map(|it| it.ram),
        "max_instructions": footprint.map(|it| it.instructions),
        "fingerprint": model.model().fingerprint(),
    })
}
