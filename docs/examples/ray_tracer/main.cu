// A ray tracer whose materials are classes with virtual functions, in a watched directory. The
// scene is made once, on the device, and its objects follow each edit of their classes. usage:
// ray_tracer [DIRECTORY], which is to get before.ppm and after.ppm
#include <gpuplug/cudart.h>

#include "../example_cuda.hpp"
#include "trace.cuh"

#include <algorithm>
#include <cstring>

typedef Material *(*factory)(Vec colour);

__global__ void give_material(Object *object, factory make) {
    object->material = make(object->colour);
}

__global__ void render(const Object *scene, Pixel *pixels) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width * height)
        pixels[i] = shade(scene, i % width, i / width);
}

using Picture = std::vector<Pixel>;

static Picture take_picture(const Object *scene) {
    const example::cuda_array<Pixel> pixels(width * height);
    render<<<(width * height + 127) / 128, 128>>>(scene, pixels.data());
    return pixels.read();
}

static void save(const Picture &picture, const std::filesystem::path &path) {
    std::ofstream file(path, std::ios::binary);
    file << "P6 " << width << ' ' << height << " 255\n";
    for (const Pixel &pixel : picture)
        file.write(reinterpret_cast<const char *>(pixel.rgb), sizeof pixel.rgb);
    if (!file.flush())
        throw std::runtime_error("cannot write " + path.string());
}

static bool same_colour(const Pixel &a, const Pixel &b) {
    return std::memcmp(a.rgb, b.rgb, sizeof a.rgb) == 0;
}

static void check_changes(const Picture &before, const Picture &after, Kind edited) {
    int showing = 0, showing_changed = 0, apart = 0, apart_changed = 0, others = 0;
    for (size_t i = 0; i < before.size(); i++) {
        const bool changed = !same_colour(before[i], after[i]);
        if (before[i].seen == 1 << edited) {
            showing++;
            showing_changed += changed;
        } else if (!(before[i].touched & 1 << edited)) {
            apart++;
            apart_changed += changed;
            others |= before[i].seen;
        }
    }
    example::expect(showing_changed > showing / 2, std::to_string(showing_changed) + " of the " +
                                                       std::to_string(showing) +
                                                       " pixels that show the material changed");
    example::expect(others == (1 << kind_count) - 1 - (1 << edited),
                    "each other material has pixels whose rays never meet it");
    example::expect(apart_changed == 0, "none of those " + std::to_string(apart) + " changed");
}

static void render_and_edit(const std::filesystem::path &output) {
    const example::Workspace workspace("materials");
    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::watch(runtime, "materials");

    const example::cuda_array<Object> scene(std::vector<Object>(layout, layout + object_count));
    for (int i = 0; i < object_count; i++) {
        const std::string name = kind_names[layout[i].kind] + std::string("/make");
        const factory make = gpuplug::pointer<Material *(Vec)>(runtime, name);
        give_material<<<1, 1>>>(scene.data() + i, make);
    }
    const Picture before = take_picture(scene.data());

    workspace.edit("materials/lacquer.cu", "const Vec paint = colour;", R"(const Vec n = hit.normal;
        const float wave = sinf(13 * (n.y + 0.5f * n.x) + 2 * sinf(6 * n.x + 3 * n.z));
        const Vec paint = mix(0.8f * colour, {0.85f, 0.8f, 0.7f}, 6 * wave - 1);)");

    // A launch sees one version of everything, so the first frame that differs has the whole edit.
    Picture after;
    example::wait_for("the edit's commit", [&] {
        after = take_picture(scene.data());
        return !std::equal(before.begin(), before.end(), after.begin(), same_colour);
    });
    if (!output.empty()) {
        save(before, output / "before.ppm");
        save(after, output / "after.ppm");
    }
    check_changes(before, after, lacquer);
}

int main(int argc, char **argv) {
    return example::run(
        [&] { render_and_edit(argc > 1 ? std::filesystem::absolute(argv[1]) : ""); });
}
