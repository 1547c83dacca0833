//! Classifiers of every kind, and integer results, as tables and as branches.
#![no_std]
#![no_main]

use core::hint::black_box;

#[macro_use]
#[path = "../no_panic.rs"]
mod no_panic;

macro_rules! classifiers {
    ($($name:ident),*; $($windowed:ident),*) => {
        models!($($name,)* $($windowed),*);

        fn classify() {
            $(black_box($name::predict(black_box(&Default::default())));)*
            $(black_box(black_box(&mut $windowed::Stream::new()).push(black_box(&Default::default())));)*
        }
    };
}

classifiers!(
    tree, tree_inline, two_classes, many_way, forest, forest_inline, forest_batches, boost, boost_inline, boost_two, budget_boost,
    oblique, oblique_inline, sloped, sloped_inline, sloped_mixed_classes, sloped_batches; sloped_stream, stream, stream_inline, stream_u8
);

models!(
    regression,
    regression_inline,
    boost_values,
    boost_values_inline,
    sloped_routed,
    sloped_routed_inline,
    stream_values
);

fn integer_results() {
    macro_rules! call {
        ($function:ident: $($name:ident),*) => {
            $(black_box($name::$function(black_box(&Default::default())));)*
        };
    }
    call!(predict_fixed: regression, regression_inline, boost_values, boost_values_inline, sloped_routed, sloped_routed_inline);
    call!(predict_with_confidence: tree, two_classes, forest_inline, forest_batches, boost, boost_inline);
    black_box(
        black_box(&mut stream_values::Stream::new()).push_fixed(black_box(&Default::default())),
    );
    black_box(
        black_box(&mut stream::Stream::new()).push_with_confidence(black_box(&Default::default())),
    );
    if let Ok(model) = infer::Model::from_bytes(black_box(&[])) {
        let row: &[f32] = black_box(&[]);
        let _ = black_box((
            model.predict(row),
            model.predict_fixed(row, 8),
            model.predict_with_confidence(row),
        ));
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        classify();
        integer_results();
    }
}
