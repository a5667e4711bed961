// A particle code, with its own memory, stream and constants, whose pair potentials are plugins.
// Types A and B meet by Lennard-Jones, and type C meets all by Morse.
#include <gpuplug/cudart.h>

#include "../example_cuda.hpp"
#include "particles.h"

#include <random>

constexpr int type_count = 3;

__constant__ Vector period;
__constant__ double cutoff;
__constant__ pair_potential potentials[type_count][type_count];

__device__ Vector separation(const Vector &a, const Vector &b) {
    return {remainder(a.x - b.x, period.x), remainder(a.y - b.y, period.y),
            remainder(a.z - b.z, period.z)};
}

__global__ void sum_forces(const Vector *positions, const int *types, Vector *forces, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    Vector sum = {};
    for (int j = 0; j < count; j++) {
        if (j == i)
            continue;
        const Vector force = potentials[types[i]][types[j]](positions[i], positions[j]);
        sum = {sum.x + force.x, sum.y + force.y, sum.z + force.z};
    }
    forces[i] = sum;
}

namespace {

constexpr int side = 6, count = side * side * side;
constexpr Vector box = {7.0, 7.5, 8.0};
constexpr double range = 2.5;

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

std::vector<Vector> forces_on_gpu(const System &system, cudaStream_t stream) {
    const example::cuda_array<Vector> positions(system.positions), forces(count);
    const example::cuda_array<int> types(system.types);
    sum_forces<<<(count + 127) / 128, 128, 0, stream>>>(positions.data(), types.data(),
                                                        forces.data(), count);
    return forces.read();
}

// The reference works from the energies, where the plugins have their derivatives.
struct Formulas {
    double morse_factor = 1;
    double epsilon[2][2] = {{1.0, 1.5}, {1.5, 0.5}};
    double sigma[2][2] = {{1.0, 0.8}, {0.8, 0.88}};

    double energy(int a, int b, double r) const {
        if (a == 2 || b == 2)
            return morse_factor * 0.75 * std::pow(1 - std::exp(-2.0 * (r - 1.25)), 2);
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
            if (j == i || r >= range)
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
    const example::Workspace workspace("plugins.yaml");
    cudaStream_t stream = nullptr;
    example::cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    example::cuda(cudaMemcpyToSymbol(period, &box, sizeof box));
    example::cuda(cudaMemcpyToSymbol(cutoff, &range, sizeof range));

    plugin_runtime *runtime = gpuplug::program_runtime();
    gpuplug::watch(runtime, "plugins.yaml");
    std::vector<pair_potential> table;
    for (const char *name :
         {"a_a", "a_b", "morse", "a_b", "b_b", "morse", "morse", "morse", "morse"})
        table.push_back(gpuplug::pointer<Vector(const Vector &, const Vector &)>(runtime, name));
    example::cuda(cudaMemcpyToSymbol(potentials, table.data(), sizeof potentials));

    const System system = make_system();
    Formulas formulas;
    compare(forces_on_gpu(system, stream), system, formulas);

    std::puts("With a deeper well between A and B, and nothing compiled:");
    gpuplug::checked(plugin_set, runtime, "a_b.epsilon", "4", stream);
    formulas.epsilon[0][1] = formulas.epsilon[1][0] = 4;
    const std::vector<Vector> before = forces_on_gpu(system, stream);
    compare(before, system, formulas);

    std::puts("After an edit that triples the Morse force:");
    workspace.edit("morse.cu", "2 * p.depth", "6 * p.depth");
    example::wait_for("the edit",
                      [&] { return forces_on_gpu(system, stream)[0].x != before[0].x; });
    formulas.morse_factor = 3;
    compare(forces_on_gpu(system, stream), system, formulas);
    example::cuda(cudaStreamDestroy(stream));
}

} // namespace

int main() {
    return example::run(simulate);
}
