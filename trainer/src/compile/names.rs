//! Writes a schema's names into a model file, and reads them back.

use infer::Model;

use crate::error::{Result, bad_data};
use crate::schema::{Column, Schema, Windowing};

pub(super) fn encoded(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("postcard can write any of our types to a growing buffer")
}

pub(super) fn write(schema: &Schema) -> Vec<u8> {
    fn column<'a>(column: &'a Column, encoded_labels: &'a [u8]) -> infer::Column<'a> {
        infer::Column { name: &column.name, position: column.position as u32, encoded_labels }
    }
    if !schema.named {
        return Vec::new();
    }
    let labels = |column: &Column| column.labels.iter().flat_map(encoded).collect::<Vec<u8>>();
    let inputs: Vec<u8> =
        schema.columns.iter().flat_map(|input| encoded(&column(input, &labels(input)))).collect();
    encoded(&infer::Names {
        table_columns: schema.table_columns as u32,
        target: column(&schema.target, &labels(&schema.target)),
        group: schema
            .window
            .as_ref()
            .and_then(|window| window.group.as_ref())
            .map(|group| column(group, &[])),
        encoded_inputs: &inputs,
    })
}

pub(super) fn read(model: &Model) -> Result<Schema> {
    let mut schema = Schema::unnamed(model.input_type(), model.inputs(), model.classes());
    schema.window = model.window().map(|window| Windowing {
        length: window.length as usize,
        hop: window.hop as usize,
        vote: window.vote,
        group: None,
        features: window.features().collect(),
    });
    if model.file().names.is_empty() {
        return Ok(schema);
    }
    let damaged =
        || bad_data!("the model is damaged: its names do not match its inputs and classes");
    let names = model.names().ok_or_else(damaged)?;
    let column = |column: infer::Column| Column {
        name: column.name.to_owned(),
        position: column.position as usize,
        labels: column.labels().map(str::to_owned).collect(),
    };
    (schema.named, schema.table_columns) = (true, names.table_columns as usize);
    (schema.columns, schema.target) = (names.inputs().map(column).collect(), column(names.target));
    let group = names.group.map(column);
    let placed = |column: &Column| {
        column.position < schema.table_columns && column.position != schema.target.position
    };
    let places_hold = schema.table_columns == 0
        || schema.target.position < schema.table_columns
            && schema.columns.iter().chain(&group).all(placed);
    let most_labels = if schema.window.is_some() { 0 } else { crate::limits::CATEGORIES.most };
    let labels_hold = schema.columns.iter().all(|column| column.labels.len() <= most_labels);
    if schema.columns.len() != model.inputs()
        || schema.classes().len() != model.classes()
        || !places_hold
        || !labels_hold
    {
        return Err(damaged());
    }
    if let Some(window) = &mut schema.window {
        window.group = group;
    }
    Ok(schema)
}
