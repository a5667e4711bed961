"""Calls and reductions, on each library's arrays."""

import contextlib
import gc
import sys
import threading
import unittest
from typing import TYPE_CHECKING, Any

import numpy as np
from support import function, need, need_gpu

import gpuplug
from gpuplug import ArgumentError

# The classes that hold the shared tests must not be run by themselves.
if TYPE_CHECKING:
    _Base = unittest.TestCase
else:
    _Base = object


def floats(*shape: int) -> Any:
    """Whole numbers in no order, whose sums are exact."""
    return np.random.default_rng(1).permutation(np.prod(shape)).reshape(shape).astype(np.float32)


class AnyLibrary(_Base):
    def put(self, array: Any) -> Any:
        """A copy of a NumPy array, in the library under test."""
        raise NotImplementedError

    def fetch(self, array: Any) -> Any:
        return np.asarray(array)

    def check(self, found: Any, expected: Any) -> None:
        like = self.put(np.zeros(1, np.float32))
        self.assertIs(type(found), type(like))
        self.assertEqual(found.device, like.device)
        np.testing.assert_array_equal(self.fetch(found), expected, strict=True)

    def test_64_bit_integers_are_exact(self) -> None:
        a, b = np.arange(2**40, 2**40 + 1001), np.arange(1001)
        self.check(function("mix")(self.put(a), self.put(b)), a * 1000003 + b)

    def test_other_types(self) -> None:
        small, halves = np.arange(100, dtype=np.uint8), np.arange(9, dtype=np.float16)
        self.check(function("wrap")(self.put(small)), small + 200)
        self.check(function("halve")(self.put(halves)), halves / 2)
        flags, numbers = np.array([True, True, False]), np.array([1, -1, 1], np.int32)
        self.check(function("choose")(self.put(flags), self.put(numbers)), flags & (numbers > 0))
        z = np.array([1 + 2j, 3 - 4j], np.complex64)
        self.check(function("turn")(self.put(z)), z * 1j)

    def test_strides_and_broadcasting(self) -> None:
        x, row = floats(6, 5), floats(3)
        self.check(function("add")(self.put(x).T[:, 1::2], self.put(row)), x.T[:, 1::2] + row)
        self.check(function("twice")(self.put(x).T), 2 * x.T)

    def test_no_axes_and_no_elements(self) -> None:
        for value in (3, 4):
            x = np.array(value, np.float32)
            self.check(function("twice")(self.put(x)), 2 * x)
        self.check(function("twice")(self.put(floats(0, 3))), floats(0, 3))

    def test_numbers_are_converted(self) -> None:
        x, whole = floats(4), np.arange(4)
        for number in (2, 2.0, np.float32(2), np.float64(2), np.array(2)):
            self.check(function("add")(number, self.put(x)), x + 2)
        self.check(function("mix")(self.put(whole), 2**62 + 1), whole * 1000003 + 2**62 + 1)
        self.check(function("choose")(True, self.put(whole.astype(np.int32))), whole > 0)
        for misfit in (0.5, 2**63, 2**64, 1j):
            with self.subTest(misfit), self.assertRaises(ArgumentError):
                function("mix")(self.put(whole), misfit)

    def test_several_outputs(self) -> None:
        x = np.arange(20, dtype=np.int32)
        quotient, remainder = function("divide")(self.put(x), 7)
        self.check(quotient, x // 7)
        self.check(remainder, x % 7)

    def test_a_vector_is_the_last_axis(self) -> None:
        x = floats(4, 3)
        self.check(function("sum3")(self.put(x)[::2]), x[::2].sum(axis=1))
        with self.assertRaisesRegex(ArgumentError, "float3"):
            function("sum3")(self.put(floats(4, 2)))

    def test_structs_come_out_and_go_in(self) -> None:
        x = np.arange(6, dtype=np.int32).reshape(2, 3)
        ranges = function("range")(self.put(x))
        self.assertEqual(ranges.shape, (2, 3))
        self.check(ranges["low"]["index"], x.astype(np.int64))
        self.check(ranges["ends"], np.stack([x - 1, x + 1], axis=-1).astype(np.int64))
        best = function("better")(ranges["low"], (1.25, -1))
        self.check(best["index"], np.array([[-1, -1, -1], [3, 4, 5]]))
        with self.assertRaisesRegex(ArgumentError, "expected Best"):
            function("better")(ranges, ranges)

    def test_reductions(self) -> None:
        x, add = floats(3, 4, 5), function("add")
        for axis in (None, 0, -1, (0, 2)):
            for keepdims in (False, True):
                with self.subTest(axis=axis, keepdims=keepdims):
                    found = add.reduce(self.put(x), axis=axis, keepdims=keepdims)
                    self.check(found, x.sum(axis=axis, keepdims=keepdims))
        self.check(add.reduce(self.put(x), axis=1, initial=7), x.sum(axis=1) + 7)
        self.check(add.reduce(self.put(floats(0)), initial=7), np.float32(7))
        self.check(function("last").reduce(self.put(x), axis=1), x[:, -1])

    def test_reductions_of_a_transform(self) -> None:
        x, row = floats(7, 50), floats(50)
        best = function("better").reduce(self.put(x), transform=function("locate"), axis=1)
        self.check(best["index"], x.argmax(axis=1))
        self.check(best["value"], x.max(axis=1))
        best = function("better").reduce(
            self.put(x), transform=function("locate"), initial=(np.inf, -1)
        )
        self.check(best["index"], np.int64(-1))
        dots = function("add").reduce(
            self.put(x), self.put(row), transform=function("product"), axis=1
        )
        self.check(dots, x @ row)

    def test_wrong_arrays_are_refused(self) -> None:
        x, add = self.put(floats(4)), function("add")
        with self.assertRaisesRegex(ArgumentError, "float"):
            add(x, self.put(np.zeros(4, np.int32)))
        with self.assertRaisesRegex(ArgumentError, "4.*3|3.*4"):
            add(x, self.put(floats(3)))
        with self.assertRaisesRegex(ArgumentError, "takes 2 inputs, but was given 1"):
            add(x)
        with self.assertRaisesRegex(ArgumentError, "a list is no array"):
            add(x, [1, 2, 3, 4])
        with self.assertRaisesRegex(ArgumentError, "axis"):
            add.reduce(x, axis=1)
        with self.assertRaisesRegex(ArgumentError, "names no axis"):
            add.reduce(x, axis=())
        with self.assertRaisesRegex(ArgumentError, r"T\(T, T\)"):
            function("twice").reduce(x)

    def test_no_reference_is_kept(self) -> None:
        x, wrong = self.put(floats(4)), self.put(floats(3))
        add = function("add")

        def call() -> None:
            add(x, 1)
            add.reduce(x, initial=1)
            with contextlib.suppress(ArgumentError):
                add(x, wrong)
            gc.collect()

        call()
        before = sys.getrefcount(x), sys.getrefcount(wrong)
        call()
        self.assertEqual((sys.getrefcount(x), sys.getrefcount(wrong)), before)


class Mutable(AnyLibrary):
    def test_out_is_written_in_place(self) -> None:
        x, grid = floats(3), self.put(np.ones((3, 2), np.float32))
        column = grid[:, 1]
        self.assertIs(function("twice")(self.put(x), out=column), column)
        self.check(grid, np.stack([np.ones(3, np.float32), 2 * x], axis=1))
        function("accumulate")(self.put(x), out=column, update=True)
        self.check(column, 3 * x)
        function("add").reduce(self.put(floats(3, 2)), axis=1, out=column)
        self.check(column, floats(3, 2).sum(axis=1))

    def test_out_gives_the_shape(self) -> None:
        out = self.put(np.zeros((2, 3), np.int32))
        self.check(function("position")(out=out), np.arange(6, dtype=np.int32).reshape(2, 3))
        with self.assertRaisesRegex(ArgumentError, "takes 2 outputs, but was given 1"):
            function("divide")(out, 2, out=out)


class OnGpu(Mutable):
    def new_stream(self) -> Any:
        """A context in which the library works on a new stream, which no default one waits for."""
        raise NotImplementedError

    def test_calls_are_ordered_in_the_callers_stream(self) -> None:
        add = function("add")
        add(self.put(floats(1)), 1)
        with self.new_stream():
            x = self.put(np.zeros(1 << 25, np.float32))
            for _ in range(20):
                x += 1
                x = add(x, 2)
            self.assertEqual((float(x.min()), float(x.max())), (60, 60))

    def test_host_arrays_do_not_mix_in(self) -> None:
        with self.assertRaisesRegex(ArgumentError, "host|CPU"):
            function("add")(floats(4), self.put(floats(4)))


class NumPy(Mutable, unittest.TestCase):
    def put(self, array: Any) -> Any:
        return array.copy()

    def test_numbers_alone(self) -> None:
        self.check(function("add")(1, 0.5), np.float32(1.5))
        self.check(function("turn")(2), np.complex64(2j))

    def test_reversed_and_read_only_arrays(self) -> None:
        x = np.broadcast_to(floats(3)[::-1], (2, 3))
        self.check(function("twice")(x), 2 * x)
        with self.assertRaisesRegex(ArgumentError, "read-only"):
            function("twice")(floats(2, 3), out=x)

    def test_bfloat16(self) -> None:
        x = np.array([1.5, -300], need("ml_dtypes").bfloat16)
        self.check(function("negate")(x), -x)

    def test_a_pointer_is_an_address(self) -> None:
        table, places = floats(5), np.array([4, 0], np.int32)
        self.check(function("look_up")(table.ctypes.data, places), table[places])

    def test_structured_arrays(self) -> None:
        fields = [("value", "f4"), ("index", "i8")]
        pairs = np.array([(1, 10), (3, 30), (2, 20)], np.dtype(fields, align=True))
        self.assertEqual(function("better").reduce(pairs[::-1]).item(), (3, 30))
        function("better")(pairs, pairs[2].copy(), out=pairs)
        self.assertEqual(pairs["index"].tolist(), [20, 30, 20])
        with self.assertRaisesRegex(ArgumentError, "expected Best, whose dtype is"):
            function("better").reduce(pairs.astype(fields))

    def test_what_would_be_misread_is_refused(self) -> None:
        x, twice = floats(3), function("twice")
        with self.assertRaisesRegex(ArgumentError, ">f4"):
            twice(x.astype(">f4"))
        with self.assertRaisesRegex(ArgumentError, "mask"):
            twice(np.ma.masked_less(x, 1))
        with self.assertRaisesRegex(ArgumentError, "gaps"):
            function("sum3")(floats(3, 4).T)
        with self.assertRaisesRegex(ArgumentError, "not a scalar"):
            twice(1, out=np.float32(0))
        with self.assertRaisesRegex(ArgumentError, "'update' needs"):
            twice(x, update=True)

    def test_any_dlpack_producer_serves(self) -> None:
        class Wrapped:
            def __init__(self, array: Any) -> None:
                self.array = array

            def __dlpack__(self) -> Any:
                return self.array.__dlpack__()

        x, out = floats(3), np.zeros(3, np.float32)
        function("twice")(Wrapped(x), out=Wrapped(out))
        self.check(out, 2 * x)
        with self.assertRaisesRegex(ArgumentError, "give one in 'out'"):
            function("twice")(Wrapped(x))


class PyTorch(Mutable):
    device = "cpu"

    def setUp(self) -> None:
        self.torch = need("torch")

    def put(self, array: Any) -> Any:
        return self.torch.tensor(array, device=self.device)

    def fetch(self, array: Any) -> Any:
        return array.cpu().numpy()

    def test_bfloat16(self) -> None:
        x = self.put(floats(9)).bfloat16()
        self.check(function("negate")(x).float(), -floats(9))

    def test_a_gradient_is_not_cut_off_in_silence(self) -> None:
        weight = self.torch.nn.Parameter(self.put(floats(3)))
        with self.assertRaisesRegex(ArgumentError, "requires a gradient"):
            function("twice")(weight)
        with self.torch.no_grad():
            self.check(function("add")(weight, self.put(floats(3))), 2 * floats(3))

    def test_autograd_sees_a_write(self) -> None:
        weight, x = self.put(floats(3)).requires_grad_(), self.put(floats(3))
        loss = (weight * x).sum()
        function("twice")(x, out=x)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()

    def test_a_lazy_conjugate_is_refused(self) -> None:
        with self.assertRaisesRegex(ArgumentError, "resolve_conj"):
            function("turn")(self.put(np.ones(2, np.complex64)).conj())


class PyTorchOnCpu(PyTorch, unittest.TestCase):
    pass


class PyTorchOnGpu(PyTorch, OnGpu, unittest.TestCase):
    device = "cuda"

    def setUp(self) -> None:
        need_gpu()
        super().setUp()

    def new_stream(self) -> Any:
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def test_a_graph_captures_a_call(self) -> None:
        x, twice, graph = self.put(floats(9)), function("twice"), self.torch.cuda.CUDAGraph()
        twice(x)
        with self.torch.cuda.graph(graph):
            y = twice(x)
        x += 1
        graph.replay()
        self.check(y, 2 * (floats(9) + 1))

    def test_a_thread_with_no_context_can_call(self) -> None:
        x, out = self.put(floats(9)), self.put(floats(9))
        thread = threading.Thread(target=function("twice"), args=[x], kwargs={"out": out})
        thread.start()
        thread.join()
        self.check(out, 2 * floats(9))


class CuPy(OnGpu, unittest.TestCase):
    def setUp(self) -> None:
        need_gpu()
        self.cupy = need("cupy")

    def put(self, array: Any) -> Any:
        return self.cupy.array(array)

    def fetch(self, array: Any) -> Any:
        return array.get()

    def new_stream(self) -> Any:
        return self.cupy.cuda.Stream(non_blocking=True)

    def test_libraries_do_not_mix(self) -> None:
        with self.assertRaisesRegex(ArgumentError, "from_dlpack"):
            function("add")(self.put(floats(3)), need("torch").zeros(3, device="cuda"))


class Jax(AnyLibrary, unittest.TestCase):
    """On the GPU, if JAX has one."""

    def setUp(self) -> None:
        self.jax = need("jax")
        self.jax.config.update("jax_enable_x64", True)

    def put(self, array: Any) -> Any:
        return self.jax.numpy.array(array)

    def test_new_arrays_share_no_memory(self) -> None:
        for shape in ((), (3,)):
            first = function("add")(self.put(np.ones(shape, np.float32)), 1)
            function("add")(first, 1)
            self.check(first, np.full(shape, 2, np.float32))
            self.check(self.jax.numpy.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def test_what_jax_cannot_do_is_refused(self) -> None:
        x = self.put(floats(3))
        with self.assertRaisesRegex(ArgumentError, "cannot be changed"):
            function("twice")(x, out=x)
        with self.assertRaisesRegex(ArgumentError, "cannot be traced"):
            self.jax.jit(lambda traced: function("twice")(traced))(x)
        self.jax.config.update("jax_enable_x64", False)
        with self.assertRaisesRegex(gpuplug.Error, "jax_enable_x64"):
            function("locate")(x)["index"]
