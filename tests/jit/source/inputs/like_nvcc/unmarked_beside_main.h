namespace scale { inline float by_two(float x) { return 2 * x; } }
struct Value {
    float v;
    Value(float x) : v(x) {}
    float twice() const;
    Value operator+(Value other) const { return Value(v + other.v); }
};
inline float Value::twice() const { return scale::by_two(v); }
