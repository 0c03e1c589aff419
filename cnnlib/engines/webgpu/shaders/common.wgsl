// What every shader of the engine may call. Indices are unsigned, so one that has gone below 0 is
// huge, and a single comparison checks both ends.

const THREADS = 256u;

// One axis of a grid holds only so many workgroups, so a long row of them is folded.
fn workgroup_number(id: vec3u) -> u32 { return id.y * n.grid_width + id.x; }

fn as_f32(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn as_i32(bits: u32) -> i32 { return bitcast<i32>(bits); }

// WGSL may assume that no float is NaN or infinite, and drop `x != x`. It cannot drop these.
fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
fn is_finite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u; }

// The built-in max may drop a NaN, and a ReLU would then hide that training has diverged.
fn maximum_f32(a: f32, b: f32) -> f32 { return select(b, a, is_nan(a) || (!is_nan(b) && a > b)); }
fn maximum_i32(a: i32, b: i32) -> i32 { return max(a, b); }

// Some drivers make tanh from exp, which overflows.
fn safe_tanh(x: f32) -> f32 { return select(select(tanh(x), sign(x), abs(x) > 10), x, is_nan(x)); }

// The built-in pow takes no base of 0 or less.
fn power_f32(x: f32, y: f32) -> f32 {
    if y == 0 { return 1; }
    if y == 2 || (x == 0 && y > 0) { return x * x; }
    if x < 0 && y == round(y) { return pow(-x, y) * (1 - 2 * abs(y % 2)); }
    return pow(x, y);
}

fn power_i32(x: i32, y: i32) -> i32 {
    var result = 1;
    for (var k = 0; k < y; k++) { result *= x; }
    return result;
}

fn log1p(x: f32) -> f32 { return select(log(1 + x), x * (1 - x * (0.5 - x / 3)), abs(x) < 0.02); }
fn expm1(x: f32) -> f32 { return select(exp(x) - 1, x * (1 + x * (0.5 + x / 6)), abs(x) < 0.02); }
fn logaddexp(a: f32, b: f32) -> f32 { return maximum_f32(a, b) + log1p(exp(-abs(a - b))); }

fn floor_divide_f32(a: f32, b: f32) -> f32 { return floor(a / b); }
fn floor_divide_i32(a: i32, b: i32) -> i32 { return a / b - i32(a / b * b != a && (a < 0) != (b < 0)); }

fn checked_index(index: i32, length: u32) -> u32 {
    return min(select(u32(index), u32(index) + length, index < 0), length - 1);
}

// One step of a PCG generator, whose output's bits each depend on all of its input's.
fn hash(x: u32) -> u32 {
    let state = x * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

fn random(index: u32, key: u32, other_key: u32) -> f32 {
    return f32(hash(hash(index + key) ^ other_key) >> 8u) / 16777216;
}
