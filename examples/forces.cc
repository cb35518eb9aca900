// The compiled half of particles.py: it moves particles that repel one another, and asks Python for
// the force from outside.
#include <cmath>
#include <cstddef>
#include <vector>

namespace particles {

using ExternalForce = double (*)(double position);

class Simulation {
  public:
    Simulation(double *positions, std::size_t count) : positions_(positions), forces_(count) {
    }

    void step(ExternalForce external_force) {
        set_external_forces(external_force);
        add_pair_forces();
        for (std::size_t i = 0; i < forces_.size(); i++)
            positions_[i] += kTimeStep * forces_[i];
    }

  private:
    static constexpr double kTimeStep = 1e-4;

    static double repulsion(double distance) {
        return distance / std::sqrt(distance * distance + 0.01) / (1 + distance * distance);
    }

    void set_external_forces(ExternalForce external_force) {
        for (std::size_t i = 0; i < forces_.size(); i++)
            forces_[i] = external_force(positions_[i]);
    }

    void add_pair_forces() {
        for (std::size_t i = 0; i < forces_.size(); i++) {
            for (std::size_t j = 0; j < i; j++) {
                double force = repulsion(positions_[i] - positions_[j]);
                forces_[i] += force;
                forces_[j] -= force;
            }
        }
    }

    double *positions_;
    std::vector<double> forces_;
};

} // namespace particles

extern "C" void simulate(double *positions, int count, int steps,
                         particles::ExternalForce external_force) {
    particles::Simulation simulation(positions, count);
    for (int step = 0; step < steps; step++)
        simulation.step(external_force);
}
