// The scene, and the light that reaches one pixel.
#ifndef TRACE_CUH
#define TRACE_CUH

#include "material.h"

constexpr int width = 480, height = 270, samples = 1024, most_bounces = 8;

enum Kind { tiles, lacquer, metal, glass, kind_count };
constexpr const char *kind_names[kind_count] = {"tiles", "lacquer", "metal", "glass"};

// A ball that rests on the floor at (x, z), or with no radius the floor itself.
struct Object {
    float x, z, radius;
    Kind kind;
    Vec colour;
    const Material *material = nullptr; // made on the device
};

constexpr Object layout[] = {
    {0, 0, 0, tiles, {0.62f, 0.6f, 0.57f}},
    {0, 0, 1, lacquer, {0.72f, 0.04f, 0.03f}},
    {-2.25f, -0.7f, 1, metal, {0.95f, 0.68f, 0.28f}},
    {2.1f, 0.5f, 0.85f, glass, {0.93f, 0.98f, 0.98f}},
    {-1.35f, 1.7f, 0.45f, lacquer, {0.02f, 0.16f, 0.62f}},
    {0.85f, 2.1f, 0.33f, lacquer, {0.02f, 0.36f, 0.2f}},
    {-0.25f, 2.5f, 0.22f, metal, {0.85f, 0.86f, 0.9f}},
    {-2.45f, 1.6f, 0.28f, glass, {0.98f, 0.9f, 0.8f}},
    {2.0f, -3.2f, 0.7f, lacquer, {0.85f, 0.4f, 0.02f}},
};
constexpr int object_count = sizeof layout / sizeof *layout;

struct Pixel {
    unsigned char rgb[3];
    unsigned char seen;    // a bit for each kind of material that one of its rays met first
    unsigned char touched; // the same, after any number of bounces
};

__device__ inline Vec centre(const Object &ball) {
    return {ball.x, ball.radius, ball.z};
}

// How far the ray goes to the object's surface: nothing positive if it misses.
__device__ inline float distance_to(const Object &object, Vec from, Vec direction) {
    if (object.radius == 0)
        return direction.y < 0 ? -from.y / direction.y : -1;
    const Vec offset = centre(object) - from;
    const float along = dot(offset, direction);
    const float squared = along * along - dot(offset, offset) + object.radius * object.radius;
    if (squared < 0)
        return -1;
    return along - sqrtf(squared) > 1e-3f ? along - sqrtf(squared) : along + sqrtf(squared);
}

// Returns the first object on the ray, or null, and fills in `hit`.
__device__ inline const Object *first_hit(const Object *scene, Vec from, Vec direction, Hit &hit) {
    const Object *found = nullptr;
    float nearest = 1e3f;
    for (const Object *object = scene; object < scene + object_count; object++) {
        const float distance = distance_to(*object, from, direction);
        if (distance > 1e-3f && distance < nearest) {
            nearest = distance;
            found = object;
        }
    }
    const Vec point = from + nearest * direction;
    hit = {point, found && found->radius > 0 ? unit(point - centre(*found)) : Vec{0, 1, 0},
           direction};
    return found;
}

__device__ inline Vec sky(Vec direction) {
    return mix({1.15f, 0.95f, 0.75f}, {0.2f, 0.36f, 0.7f}, 2.4f * sqrtf(fmaxf(direction.y, 0.0f)));
}

// Follows one ray from the eye, and notes in `pixel` what it meets.
__device__ inline Vec trace(const Object *scene, Vec from, Vec direction, Random &random,
                            Pixel &pixel) {
    const Vec sun = unit({-0.62f, 0.62f, 0.48f}), sunlight = {1.5f, 1.25f, 0.9f};
    Vec light = {}, tint = {1, 1, 1};
    bool sun_counted = false;
    for (int depth = 0; depth < most_bounces; depth++) {
        Hit hit, shadow;
        const Object *object = first_hit(scene, from, direction, hit);
        if (!object) {
            const bool glint = !sun_counted && dot(direction, sun) > 0.99f;
            return light + tint * (glint ? 20 * sunlight : sky(direction));
        }
        pixel.seen |= (depth == 0) << object->kind;
        pixel.touched |= 1 << object->kind;

        const Bounce bounce = object->material->scatter(hit, random);
        tint = tint * bounce.tint;
        from = hit.point;
        direction =
            unit(bounce.matte ? hit.normal + 0.999f * random.direction() : bounce.direction);
        if (bounce.matte) {
            const Vec to_sun = unit(sun + 0.14f * random.direction());
            if (dot(hit.normal, to_sun) > 0 && !first_hit(scene, from, to_sun, shadow))
                light = light + dot(hit.normal, to_sun) * tint * sunlight;
            sun_counted = true;
        }
    }
    return light;
}

// Compresses highlights, and applies a display's gamma.
__device__ inline unsigned char to_byte(float light) {
    return (unsigned char)(255 * powf(tanhf(light), 1 / 2.0f) + 0.5f);
}

// Each sample has random numbers of its own, so a pixel changes only if what it meets does.
__device__ inline Pixel shade(const Object *scene, int x, int y) {
    const Vec eye = {0, 1.75f, 8.5f}, ahead = unit(Vec{-0.1f, 0.72f, 0} - eye);
    const Vec right = unit(cross(ahead, {0, 1, 0})), up = cross(right, ahead);
    Pixel pixel = {};
    Vec sum = {};
    for (unsigned sample = 0; sample < samples; sample++) {
        Random random = {(y * width + x) * samples + sample};
        const float u = (x + random.next() - width / 2) / width;
        const float v = (height / 2 - y - random.next()) / width;
        sum = sum + trace(scene, eye, unit(ahead + 0.86f * (u * right + v * up)), random, pixel);
    }
    pixel.rgb[0] = to_byte(sum.x / samples);
    pixel.rgb[1] = to_byte(sum.y / samples);
    pixel.rgb[2] = to_byte(sum.z / samples);
    return pixel;
}

#endif
