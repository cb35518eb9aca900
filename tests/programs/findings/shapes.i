%module shapes
%inline %{
struct Point {
    double x, y;
    Point(double x, double y) : x(x), y(y) {}
    double dot(const Point &other) const { return x * other.x + y * other.y; }
};

// The compiler inlines this into its wrapper.
inline double long_sum(int count) {
    volatile double sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum + i;
    return sum;
}
%}
