// Compiled with and without EDITED. Each `differs_` variable changes its layout but not its size,
// and each `same_` variable changes nothing that matters.
#ifdef EDITED
#define EITHER(before, after) after
#else
#define EITHER(before, after) before
#endif
#define VIRTUAL __device__ virtual
#define CASE(name, ...)                                                                            \
    namespace name##_types {                                                                       \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    __device__ name##_types::S *name

// clang-format off
CASE(differs_swapped, struct S { EITHER(float v; float u, float u; float v); });
CASE(differs_retyped, struct S { EITHER(float, int) v; });
CASE(differs_nested, struct In { EITHER(int, unsigned) i; }; struct S { In in[2]; });
CASE(differs_pointee, struct In { EITHER(int, float) i; }; class S { S *next; In *in; });
CASE(differs_bits, struct S { unsigned a : EITHER(3, 4), b : 4; });
CASE(differs_base, struct B { EITHER(int, float) b; }; struct S : B { int s; });
CASE(differs_enum, enum class E : EITHER(int, unsigned) { A }; struct S { E e; });
CASE(differs_class, struct A { short x; }; struct B { short x; }; struct S { EITHER(A, B) h; });
CASE(differs_instance, template <int> struct F { int x; }; struct S { F<EITHER(8, 16)> f; });
CASE(differs_callback, struct S { float (*f)(EITHER(int, float)); });
CASE(differs_virtuals, struct S { EITHER(VIRTUAL void a() {} VIRTUAL void b() {},
                                         VIRTUAL void b() {} VIRTUAL void a() {}) });
CASE(differs_pure, class S { EITHER(VIRTUAL void a() = 0; VIRTUAL void b() = 0,
                                    VIRTUAL void b() = 0; VIRTUAL void a() = 0); });
CASE(differs_overloads, struct S { EITHER(VIRTUAL int a() = 0; VIRTUAL int a() const = 0,
                                          VIRTUAL int a() const = 0; VIRTUAL int a() = 0); });
CASE(differs_result, struct S { VIRTUAL EITHER(float, int) a(int) = 0; });
CASE(differs_template, template <class T> struct V { VIRTUAL T a(EITHER(int, T)) = 0; };
     typedef V<float> Alias; struct S { Alias *v; });
CASE(differs_pack, template <class... A> struct V { VIRTUAL void a(A...) = 0;
     VIRTUAL void a(int, EITHER(int, float)) = 0; }; struct S : V<char, short> {});
CASE(differs_argument, struct R { EITHER(int, float) i; };
     struct S { VIRTUAL void a(const R &) const = 0; });
CASE(differs_second_base, struct A { VIRTUAL void a() {} };
     struct B { VIRTUAL void b(EITHER(int, float)) = 0; }; struct S : A, B {});

CASE(same_typedef, typedef float real; struct S { EITHER(float, real) v; });
CASE(same_argument, typedef float real; template <class T> struct V { T x; };
     struct S { V<EITHER(float, real)> v; });
CASE(same_unnamed, typedef struct { int i; } EITHER(A, B); struct S { EITHER(A, B) m; });
CASE(same_long, typedef EITHER(long, long long) L; template <class T> struct V { T x; };
     struct S { L l; V<L> v; VIRTUAL L f(L) = 0; });
CASE(same_methods, struct S { int i; EITHER(, __device__ int get() { return i; } static int n;) });
CASE(same_body, struct S { VIRTUAL int a(int) EITHER(= 0;, { return 1; }) VIRTUAL int b() = 0; });
CASE(same_scope, EITHER(, namespace {) struct In { int i; }; EITHER(, }) struct S { In in; });
CASE(same_incomplete, struct In EITHER(, { int i; }); struct S { In *in; });
CASE(same_cycle, struct S; struct T { S *s; }; struct S { S *next; T *t; });
// clang-format on

struct Cell {
    EITHER(float v; float u, float u; float v);
};
extern __constant__ Cell differs_extern;
__managed__ Cell differs_managed;
extern "C" __device__ float differs_declared(Cell *);

extern "C" __device__ float differs_function(Cell *cell) {
    static Cell kept;
    return kept.v += cell->u + differs_extern.v + differs_declared(cell);
}

namespace model {
struct Neuron {
    EITHER(float, int) v;
};
struct Shape {
    VIRTUAL ~Shape() {}
    EITHER(VIRTUAL int a() = 0; VIRTUAL int b() = 0, VIRTUAL int b() = 0; VIRTUAL int a() = 0);
};
struct Square final : Shape {
    __device__ int a() override { return 1; }
    __device__ int b() override { return 2; }
};
} // namespace model

__device__ model::Shape *make() {
    return new model::Square;
}

struct Opaque;
PLUGIN_INTERFACE(rule, void(const model::Neuron &, Opaque *, model::Shape *));
