#include <iostream>
#include <string>
#include <vector>

using namespace std;

struct Report {
    string title;
    vector<float> values;
};

static vector<Report> reports;

__host__ __device__ float apply(float x) {
    return x * 45;
}

void print(const Report &report) {
    cout << report.title << " }" << endl;
    for (float value : report.values)
        cout << apply(value) << '\n';
}

int main() {
    reports.push_back({"all", {1, 2}});
    print(reports[0]);
}
