//! Classifiers of every kind, as tables and as branches.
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
    oblique, oblique_inline; stream, stream_inline, stream_u8
);

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        classify();
    }
}
