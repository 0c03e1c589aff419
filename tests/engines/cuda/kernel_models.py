"""What each kernel should do, in NumPy, since the simulator is too slow for the whole suite."""

from types import SimpleNamespace

from cnnlib.engines.im2col import Im2colEngine, im2col

NUMPY = Im2colEngine()


def product(find):
    def kernel(sums, left, right, depth):
        sums[...] = 0
        sums[0] = find(left, right, sums.shape[2], depth).reshape(sums[0].shape)

    return kernel


def convolve(window, places, share):
    def find(filters, images, rows, depth):
        return NUMPY.convolve(images, filters[0], None, window)[0].transpose(1, 0, 2, 3)

    return product(find)


def weight_gradient(window, places, share):
    def find(gradient, images, rows, depth):
        return NUMPY.convolve_weight_gradient(gradient, im2col(images, window), (rows, -1), window)

    return product(find)


def input_gradient(window, lengths, share):
    def find(weight, gradient, rows, depth):
        shape = len(gradient), rows, *lengths
        return NUMPY.convolve_input_gradient(gradient, weight, shape, window).transpose(1, 0, 2, 3)

    return product(find)


def max_pool(window):
    def kernel(outputs, indices, images):
        outputs[...], (views, largest) = NUMPY.max_pool(images, window)
        for cell, view in reversed(list(enumerate(views))):
            indices[(view == largest).transpose(3, 0, 1, 2)] = cell

    return kernel


def max_pool_gradient(window):
    def kernel(gradient, indices, upstream):
        cells = window.size[0] * window.size[1]
        saved = [indices.transpose(1, 2, 3, 0) == cell for cell in range(cells)], True
        gradient[...] = NUMPY.max_pool_gradient(upstream, saved, gradient.shape, window)

    return kernel


def sum_pool(window):
    def kernel(outputs, images):
        outputs[...] = NUMPY.sum_pool(images, window)

    return kernel


def sum_pool_gradient(window):
    def kernel(gradient, upstream):
        gradient[...] = NUMPY.sum_pool_gradient(upstream, gradient.shape, window)

    return kernel


def update(rule, memories, settings_count):
    def kernel(value, first, second, gradient, settings):
        rule(value, gradient, *(first, second)[:memories], *settings.tolist())

    return kernel


KERNELS = SimpleNamespace(
    TILE=16,
    matmul=lambda share: product(lambda left, right, rows, depth: left @ right),
    convolve=convolve,
    weight_gradient=weight_gradient,
    input_gradient=input_gradient,
    max_pool=max_pool,
    max_pool_gradient=max_pool_gradient,
    sum_pool=sum_pool,
    sum_pool_gradient=sum_pool_gradient,
    update=update,
)
