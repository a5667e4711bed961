// How the examples check their results, and play the user who edits a plugin. Nothing here uses
// gpuplug.
#ifndef CHECKS_HPP
#define CHECKS_HPP

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace example {

// Prints a claim about the results, and throws if it is false.
inline void expect(bool holds, const std::string &claim) {
    if (!holds)
        throw std::runtime_error("not true: " + claim);
    std::printf("%s\n", claim.c_str());
}

// Prints a result, and throws unless it is within `tolerance` of what it should be.
inline void expect_value(const std::string &what, double found, double expected,
                         double tolerance = 0) {
    std::printf("%s: %g\n", what.c_str(), found);
    if (!(std::abs(found - expected) <= tolerance))
        throw std::runtime_error(what + " should be " + std::to_string(expected));
}

// Returns once `done()` is true, as it is some time after a watched file is saved.
template <class Condition>
void wait_for(const std::string &what, Condition done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!done()) {
        if (std::chrono::steady_clock::now() > deadline)
            throw std::runtime_error("gave up waiting for " + what);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

// A temporary copy of the working directory's example, to make the edits in. It is the working
// directory while it lasts. `landmark` is a file that the example has.
class Workspace {
  public:
    explicit Workspace(const std::string &landmark)
        : path((std::filesystem::temp_directory_path() / "example-XXXXXX").string()) {
        if (!std::filesystem::exists(landmark))
            throw std::runtime_error("start this program in its own directory, beside " + landmark);
        if (!mkdtemp(path.data()))
            throw std::system_error(errno, std::generic_category(), path);
        std::filesystem::copy(".", path, std::filesystem::copy_options::recursive);
        std::filesystem::current_path(path);
    }
    Workspace(const Workspace &) = delete;
    Workspace &operator=(const Workspace &) = delete;

    ~Workspace() {
        std::error_code ignored;
        std::filesystem::current_path(origin_, ignored);
        std::filesystem::remove_all(path, ignored);
    }

    void write(const std::string &file, const std::string &text) const {
        if (!(std::ofstream(path + "/" + file) << text << std::flush))
            throw std::runtime_error("cannot write " + path + "/" + file);
    }

    void edit(const std::string &file, const std::string &from, const std::string &to) const {
        std::ostringstream read;
        read << std::ifstream(path + "/" + file).rdbuf();
        std::string text = read.str();
        const size_t at = text.find(from);
        if (at == std::string::npos)
            throw std::runtime_error(file + " no longer says " + from);
        write(file, text.replace(at, from.size(), to));
    }

    std::string path;

  private:
    const std::filesystem::path origin_ = std::filesystem::current_path();
};

// Runs an example, and turns an exception into a message and an exit status.
template <class Function>
int run(Function function) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        function();
        return 0;
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 1;
    }
}

} // namespace example

#endif
