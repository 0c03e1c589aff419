// Pooling: a thread for each window. Another file says what `visit` does with each pixel in it.

@group(0) @binding(0) var<storage, read> images: array<f32>;
@group(0) @binding(1) var<storage, read_write> outputs: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let i = workgroup_number(id) * THREADS + thread;
    if i >= n.size { return; }
    let map = i / (n.out_height * n.out_width);
    let top = i / n.out_width % n.out_height * n.stride_y;
    let side = i % n.out_width * n.stride_x;
    for (var y = max(top, n.pad_y); y < min(top + n.size_y, n.height + n.pad_y); y++) {
        for (var x = max(side, n.pad_x); x < min(side + n.size_x, n.width + n.pad_x); x++) {
            let pixel = (y - n.pad_y) * n.width + x - n.pad_x;
            visit(images[map * n.height * n.width + pixel], i32(pixel));
        }
    }
    finish(i);
}
