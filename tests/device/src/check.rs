// Shared by the firmware and by a program on the host.

/// The same sum as the host makes of its probabilities.
fn digest(chances: &[f32]) -> u32 {
    chances.iter().fold(0, |digest, chance| digest.wrapping_mul(31).wrapping_add(chance.to_bits()))
}

/// The same word as the host makes of a class and its score.
fn scored(class: usize, value: u32, input: usize) -> u32 {
    (value ^ value >> 16).wrapping_mul(31).wrapping_add(input as u32) << 8 | class as u32
}

/// Tells the compiler the type that `convert` takes.
fn word<T>(answer: T, convert: impl Fn(T) -> u32) -> u32 {
    convert(answer)
}

fn check<const N: usize>(
    name: &str,
    rows: &[([u32; N], [u32; 3])],
    mut answer: impl FnMut([u32; N]) -> [u32; 3],
) {
    for (row, expected) in rows {
        assert_eq!(answer(*row), *expected, "{name} on {row:x?}");
    }
    println!("{name} agrees");
}
