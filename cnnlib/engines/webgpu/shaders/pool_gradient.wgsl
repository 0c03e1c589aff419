// Pooling's gradient: a thread for each pixel gathers from the windows that cover it. Another file
// binds `gradient`, and says which of those windows owe the pixel theirs.

@group(0) @binding(0) var<storage, read> arriving: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let i = workgroup_number(id) * THREADS + thread;
    if i >= n.size { return; }
    let map = i / (n.height * n.width);
    let pixel = i % (n.height * n.width);
    let at = vec2u(pixel % n.width + n.pad_x, pixel / n.width + n.pad_y);
    let size = vec2u(n.size_x, n.size_y);
    let stride = vec2u(n.stride_x, n.stride_y);
    let first = (max(at + stride, size) - size) / stride;
    let last = min(at / stride, vec2u(n.out_width, n.out_height) - 1);
    var total = 0.0;
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            let window = (map * n.out_height + y) * n.out_width + x;
            if owes(window, i32(pixel)) { total += arriving[window]; }
        }
    }
    gradient[i] = total;
}
