// The same module as shapes.i.
#include <pybind11/pybind11.h>

struct Point {
    double x, y;
    double dot(const Point &other) const {
        return x * other.x + y * other.y;
    }
};

PYBIND11_MODULE(shapes, module) {
    pybind11::class_<Point>(module, "Point")
        .def(pybind11::init<double, double>())
        .def("dot", &Point::dot);
    module.def("long_sum", [](int count) {
        volatile double sum = 0;
        for (int i = 0; i < count; i++)
            sum = sum + i;
        return sum;
    });
}
