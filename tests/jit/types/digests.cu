// Every function and vtable here leads to Ray. SWAPPED changes that, and UNRELATED all but that.
#ifdef UNRELATED
#define BODY(before, after) after
#else
#define BODY(before, after) before
#endif
#define KEPT __device__ __noinline__

namespace scene {
struct Ray {
#ifdef SWAPPED
    float length, angle;
#else
    float angle, length;
#endif
};
enum class Side : char { FRONT };
struct Hook {
    float (*call)(Ray *);
};
struct Shape {
    __device__ virtual ~Shape() {}
    __device__ virtual float hit(const Ray &) const = 0;
    int id;
};
struct Sphere : Shape {
    __device__ float hit(const Ray &ray) const override { return BODY(1, ray.angle * radius); }
    float radius;
};
template <class T>
struct Box final : Shape {
    __device__ float hit(const Ray &) const override { return BODY(2, side); }
    T side;
};
} // namespace scene

#ifdef UNRELATED
namespace other {
struct Ray {
    int unrelated;
};
typedef struct Shape {
    Ray ray;
} Shape;
__device__ Shape first;
} // namespace other
namespace scene {
typedef struct Ray Ray;
__device__ Ray spare;
__device__ const Sphere *all[2];
__device__ float measure(Sphere copy, Box<float> &box, const Side *side) {
    return copy.radius + box.side + (int)*side;
}
} // namespace scene
#endif

namespace {
struct Hidden : scene::Sphere {
    __device__ float hit(const scene::Ray &) const override { return BODY(3, id); }
};
} // namespace

__device__ void *stored;

KEPT void passes_on(scene::Ray *ray) {
    stored = BODY(ray, ray + 1);
}
KEPT scene::Ray *returns_pointer() {
    return (scene::Ray *)stored BODY(, +1);
}
KEPT float by_value(scene::Ray ray, scene::Side) {
    return BODY(0, ray.length);
}
KEPT float with_callback(scene::Hook *hook) {
    return BODY(0, hook->call(nullptr));
}
extern "C" KEPT float plain_c(scene::Ray *ray) {
    return BODY(0, ray->angle);
}
template <class T>
KEPT float generic(T *p) {
    return BODY(!p, p->angle);
}
__device__ float (*pointer)(scene::Ray *) = generic;

__device__ scene::Shape *make(int kind) {
    if (kind < 2)
        return kind ? new scene::Sphere : new Hidden;
    return new scene::Box<float>;
}
