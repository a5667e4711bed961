// An existing CUDA runtime program, with its own memory, stream and nvcc-built kernel, whose pair
// potentials are plugins. Types A and B meet by Lennard-Jones, and type C meets all by Morse.
#include "../example_cuda.hpp"
#include "particles.h"

#include <random>

namespace {

constexpr int side = 6, count = side * side * side;
constexpr Vector box = {7.0, 7.5, 8.0};

struct System {
    std::vector<Vector> positions;
    std::vector<int> types;
};

// Particles of random types, near the points of a lattice.
System make_system() {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> jitter(-0.1, 0.1);
    const auto near = [&](int point, double length) {
        return (point % side + jitter(random)) * length / side;
    };
    System system;
    for (int i = 0; i < count; i++) {
        system.positions.push_back(
            {near(i, box.x), near(i / side, box.y), near(i / side / side, box.z)});
        system.types.push_back(int(random() % type_count));
    }
    return system;
}

std::vector<Vector> forces_on_gpu(plugin_runtime *runtime, const System &system,
                                  cudaStream_t stream) {
    Vector *positions = nullptr, *forces = nullptr;
    int *types = nullptr;
    example::cuda(cudaMalloc(&positions, count * sizeof *positions));
    example::cuda(cudaMalloc(&forces, count * sizeof *forces));
    example::cuda(cudaMalloc(&types, count * sizeof *types));
    example::cuda(cudaMemcpyAsync(positions, system.positions.data(), count * sizeof *positions,
                                  cudaMemcpyHostToDevice, stream));
    example::cuda(cudaMemcpyAsync(types, system.types.data(), count * sizeof *types,
                                  cudaMemcpyHostToDevice, stream));

    // In place of md::sum_forces<<<blocks, 128, 0, stream>>>(...).
    gpuplug::launch(gpuplug::kernel(runtime, "md::sum_forces"),
                    gpuplug::grid((count + 127) / 128, 128, 0, stream), positions, types, forces,
                    count);

    std::vector<Vector> result(count);
    example::cuda(cudaMemcpyAsync(result.data(), forces, count * sizeof *forces,
                                  cudaMemcpyDeviceToHost, stream));
    gpuplug::checked(plugin_wait, runtime, stream);
    example::cuda(cudaFree(positions));
    example::cuda(cudaFree(forces));
    example::cuda(cudaFree(types));
    return result;
}

// The reference works from the energies, where the plugins have their derivatives.
struct Formulas {
    double cutoff = 2.5;
    double epsilon[2][2] = {{1.0, 1.5}, {1.5, 0.5}};
    double sigma[2][2] = {{1.0, 0.8}, {0.8, 0.88}};

    double energy(int a, int b, double r) const {
        if (a == 2 || b == 2)
            return 0.75 * std::pow(1 - std::exp(-2.0 * (r - 1.25)), 2);
        return 4 * epsilon[a][b] * (std::pow(sigma[a][b] / r, 12) - std::pow(sigma[a][b] / r, 6));
    }

    Vector force(const System &system, int i) const {
        const auto wrap = [](double d, double length) {
            return d - length * std::round(d / length);
        };
        const double h = 1e-6;
        Vector sum = {};
        for (int j = 0; j < count; j++) {
            const Vector &p = system.positions[i], &q = system.positions[j];
            const Vector d = {wrap(p.x - q.x, box.x), wrap(p.y - q.y, box.y),
                              wrap(p.z - q.z, box.z)};
            const double r = std::hypot(d.x, d.y, d.z);
            if (j == i || r >= cutoff)
                continue;
            const int a = system.types[i], b = system.types[j];
            const double scale = (energy(a, b, r - h) - energy(a, b, r + h)) / (2 * h * r);
            sum = {sum.x + scale * d.x, sum.y + scale * d.y, sum.z + scale * d.z};
        }
        return sum;
    }
};

void compare(const std::vector<Vector> &forces, const System &system, const Formulas &formulas) {
    double total = 0, error = 0;
    for (int i = 0; i < count; i++) {
        const Vector found = forces[i], expected = formulas.force(system, i);
        total += std::hypot(expected.x, expected.y, expected.z);
        error += std::hypot(found.x - expected.x, found.y - expected.y, found.z - expected.z);
    }
    example::expect_value("relative error of the forces", error / total, 0, 1e-7);
}

void simulate() {
    cudaStream_t stream = nullptr;
    example::cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    {
        const gpuplug::runtime runtime(PLUGIN_DEVICE_GPU); // shares the CUDA runtime's context
        gpuplug::load(runtime, "plugins.yaml");

        const auto use = [&](const char *name) {
            return gpuplug::find<pair_potential>(runtime, name);
        };
        const plugin_ref<pair_potential> potentials[type_count][type_count] = {
            {use("a_a"), use("a_b"), use("morse")},
            {use("a_b"), use("b_b"), use("morse")},
            {use("morse"), use("morse"), use("morse")}};

        // In place of cudaMemcpyToSymbol(), which does not reach the dispatcher's variables.
        gpuplug::checked(plugin_write, runtime, "potentials", potentials, sizeof potentials,
                         stream);
        gpuplug::checked(plugin_write, runtime, "box", &box, sizeof box, stream);
        gpuplug::checked(plugin_set, runtime, "cutoff", "2.5", stream);

        const System system = make_system();
        Formulas formulas;
        compare(forces_on_gpu(runtime, system, stream), system, formulas);

        std::puts("With a deeper well between A and B, and nothing compiled:");
        gpuplug::checked(plugin_set, runtime, "a_b.epsilon", "4", stream);
        formulas.epsilon[0][1] = formulas.epsilon[1][0] = 4;
        compare(forces_on_gpu(runtime, system, stream), system, formulas);
    }
    example::cuda(cudaStreamDestroy(stream));
}

} // namespace

int main() {
    return example::run(simulate);
}
