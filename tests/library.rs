//! The library without files or flags: columns in memory, plans, and errors and remarks as data.

use trainer::{
    BuildOptions, DataOptions, Dataset, Encoding, ErrorKind, Parameter, Plan, Purpose, Reason,
    Remark, Role, Setting, Table, Task, Values,
};

use crate::support::{Scratch, mixed};

fn model_bytes(data: &Dataset) -> Vec<u8> {
    trainer::build(data, &BuildOptions::default(), &()).unwrap().model.bytes().to_vec()
}

#[test]
fn columns_in_memory_give_the_model_and_the_answers_that_a_file_gives() {
    for classes in [0, 3] {
        let text = mixed(300, classes, false, 1);
        let cells = |column| -> Vec<&str> {
            text.lines().skip(1).map(|line| line.split(',').nth(column).unwrap()).collect()
        };
        let numbers = |column| -> Vec<f64> {
            cells(column).iter().map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
        };
        let table = || {
            Table::from_columns(&[
                ("a", Values::Numbers(&numbers(0))),
                ("b", Values::Numbers(&numbers(1))),
                ("count", Values::Numbers(&numbers(2))),
                ("colour", Values::Categories(&cells(3))),
                ("y", Values::Text(&cells(4))),
            ])
            .unwrap()
        };
        let scratch = Scratch::with(&text);
        scratch.build("");
        let options = DataOptions::default();
        assert!(
            model_bytes(&Dataset::from_table(table(), &options).unwrap()) == scratch.bytes("m.bin")
        );

        let model = trainer::Compiled::open(scratch.path("m.bin")).unwrap();
        let rows =
            Dataset::from_table_for(model.schema(), table(), &options, Purpose::Score).unwrap();
        assert_eq!(model.on(&rows).unwrap().evaluate().unwrap().score, scratch.fit());
    }
}

#[test]
fn a_plan_gives_each_column_a_role_and_a_reason() {
    let counted: Vec<f64> = (1..=40).map(f64::from).collect();
    let volts: Vec<f64> = (0..40).map(|row| f64::from(row * 7 % 11) / 4.0).collect();
    let modes = ["1", "2", "2", "3"].repeat(10);
    let table = Table::from_columns(&[
        ("row", Values::Numbers(&counted)),
        ("volts", Values::Numbers(&volts)),
        ("spare", Values::Numbers(&[f64::NAN; 40])),
        ("mode", Values::Categories(&modes)),
        ("amps", Values::Numbers(&volts)),
        ("state", Values::Text(&["on", "off"].repeat(20))),
    ])
    .unwrap();
    let options = DataOptions { ignore: vec!["amps".into()], ..DataOptions::default() };
    let plan = Plan::guess(&table, &options).unwrap();
    let found: Vec<_> = plan.columns().iter().map(|column| (column.role, column.reason)).collect();
    let expected = [
        (Role::LeftOut, Reason::RowNumber),
        (Role::Input(Encoding::Number), Reason::Measurement),
        (Role::LeftOut, Reason::Empty),
        (Role::Input(Encoding::Category), Reason::Measurement),
        (Role::LeftOut, Reason::Given(Setting::Ignore)),
        (Role::Target(Task::Classify), Reason::UsualTarget),
    ];
    assert_eq!(found, expected);
    assert_eq!(plan.to_string().lines().nth(4), Some("amps: left out (`ignore`)"));
}

#[test]
fn errors_and_remarks_are_data() {
    let text = b"x,y\n1,a\n2,b\n3,\n";
    let data = Dataset::from_bytes(text, &DataOptions::default()).unwrap();
    assert!(data.remarks().contains(&Remark::RowsWithoutTarget { rows: 1 }));

    let options = DataOptions { target: Some("z".into()), ..DataOptions::default() };
    assert_eq!(Dataset::from_bytes(text, &options).unwrap_err().kind(), ErrorKind::UnknownColumn);

    let mut options = BuildOptions::default();
    options.learn.parameters.push(Parameter::Trees(3));
    let error = trainer::build(&data, &options, &()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert_eq!(error.to_string(), "`trees` needs `algorithm = forest` or boost");

    let within = |bytes| BuildOptions { budget: Some(bytes), ..BuildOptions::default() };
    let refusal = trainer::build(&data, &within(1), &()).unwrap_err().kind();
    let ErrorKind::BudgetTooSmall { least } = refusal else { panic!("{refusal:?}") };
    assert!(trainer::build(&data, &within(least), &()).is_ok());
}

#[test]
fn columns_of_unequal_length_are_refused() {
    let columns = [("x", Values::Numbers(&[1.0, 2.0])), ("y", Values::Text(&["a"]))];
    let message = Table::from_columns(&columns).err().unwrap().to_string();
    assert!(message.contains("`y` has 1 value, but `x` has 2"), "{message}");
}
