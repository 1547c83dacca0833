//! Classifies flowers with a const model.
#![no_std]
#![no_main]

use semihosting::println;

mod iris {
    include!(concat!(env!("OUT_DIR"), "/iris.rs"));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // In millimetres, because printing a float would link more code than the model takes.
    for flower @ [sepal_length, sepal_width, petal_length, petal_width] in
        [[51u8, 35, 14, 2], [61, 28, 47, 12], [72, 30, 58, 16]]
    {
        let cm = |mm| f32::from(mm) / 10.0;
        let species = iris::predict(&iris::Features {
            sepal_length: cm(sepal_length),
            sepal_width: cm(sepal_width),
            petal_length: cm(petal_length),
            petal_width: cm(petal_width),
        });
        println!("{flower:?} mm: {}", species.name());
    }
    semihosting::process::exit(0)
}
