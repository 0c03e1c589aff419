// Elementwise work: thread i works out the formulas at place i, and stores them.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let i = workgroup_number(id) * THREADS + thread;
    if i >= n.size { return; }
    $body
}
