// Times Embree 4 on a folder from workload.py, and prints one line of JSON.
//
//     embree FOLDER CAMERAS SIDE THREADS SECONDS
//
// Each way to trace gets an equal share of the time. The depth images go to FOLDER/embree-depth.f32.
// EMBREE_CONFIG adds to the device's options: max_isa=avx2, for instance.
#include <embree4/rtcore.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace {

namespace fs = std::filesystem;
using Xyz = std::array<float, 3>;
using Clock = std::chrono::steady_clock;

constexpr unsigned PROBES = 256;

struct Camera {
    Xyz position, corner, across, down;

    // Its forward component is 1, so the distance along it is depth.
    float direction(int axis, float u, float v) const { return corner[axis] + u * across[axis] + v * down[axis]; }
};

template <class T> std::vector<T> read_file(const fs::path& path) {
    std::vector<T> values(fs::file_size(path) / sizeof(T));
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit);
    file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

template <class T> T* new_buffer(RTCGeometry geometry, RTCBufferType type, RTCFormat format, size_t triples) {
    return static_cast<T*>(rtcSetNewGeometryBuffer(geometry, type, 0, format, 12, triples));
}

RTCScene build_scene(RTCDevice device, const std::vector<Xyz>& corners) {
    const RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    std::ranges::copy(corners, new_buffer<Xyz>(geometry, RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, corners.size()));
    auto* indices = new_buffer<unsigned>(geometry, RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, corners.size() / 3);
    std::iota(indices, indices + corners.size(), 0u);
    rtcCommitGeometry(geometry);

    const RTCScene scene = rtcNewScene(device);
    rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
    rtcCommitScene(scene);
    if (rtcGetDeviceError(device) != RTC_ERROR_NONE) throw std::runtime_error("Embree could not build the scene");
    return scene;
}

// Embree's packets are its single ray with each field widened, so one loop can fill them all.
template <unsigned Lanes> struct Packet;
template <> struct Packet<1> : RTCRayHit {
    void trace(const int*, RTCScene scene, RTCIntersectArguments* with) { rtcIntersect1(scene, this, with); }
};
template <> struct Packet<8> : RTCRayHit8 {
    void trace(const int* valid, RTCScene scene, RTCIntersectArguments* with) { rtcIntersect8(valid, scene, this, with); }
};
template <> struct Packet<16> : RTCRayHit16 {
    void trace(const int* valid, RTCScene scene, RTCIntersectArguments* with) { rtcIntersect16(valid, scene, this, with); }
};

template <class T> T& lane(T& field, unsigned) { return field; }
template <class T, size_t Lanes> T& lane(T (&field)[Lanes], unsigned index) { return field[index]; }

template <unsigned Lanes> void aim(Packet<Lanes>& packet, unsigned k, const Xyz& origin, const Xyz& direction) {
    auto& ray = packet.ray;
    lane(ray.org_x, k) = origin[0];
    lane(ray.org_y, k) = origin[1];
    lane(ray.org_z, k) = origin[2];
    lane(ray.dir_x, k) = direction[0];
    lane(ray.dir_y, k) = direction[1];
    lane(ray.dir_z, k) = direction[2];
    lane(ray.tnear, k) = 0;
    lane(ray.tfar, k) = INFINITY;
    lane(ray.time, k) = 0;
    lane(ray.mask, k) = ~0u;
    lane(ray.flags, k) = 0;
    lane(packet.hit.geomID, k) = RTC_INVALID_GEOMETRY_ID;
}

// One depth image, in blocks of pixels that are as square as a packet allows.
template <unsigned Lanes>
void render(RTCScene scene, RTCRayQueryFlags hint, const Camera camera, unsigned side, float* image) {
    constexpr unsigned columns = std::min(Lanes, 4u), rows = Lanes / columns;
    alignas(64) std::array<int, Lanes> valid;
    valid.fill(-1);
    RTCIntersectArguments arguments;
    rtcInitIntersectArguments(&arguments);
    arguments.flags = hint;
    const float step = 1.0f / side;

    for (unsigned top = 0; top < side; top += rows) {
        for (unsigned left = 0; left < side; left += columns) {
            Packet<Lanes> packet;
            for (unsigned k = 0; k < Lanes; ++k) {
                const float u = (int(left + k % columns) + 0.5f) * step, v = (int(top + k / columns) + 0.5f) * step;
                aim(packet, k, camera.position, {camera.direction(0, u, v), camera.direction(1, u, v), camera.direction(2, u, v)});
            }
            packet.trace(valid.data(), scene, &arguments);
            for (unsigned row = 0; row < rows; ++row)
                std::copy_n(&lane(packet.ray.tfar, row * columns), columns, image + size_t{top + row} * side + left);
        }
    }
}

std::vector<Xyz> fibonacci_sphere(unsigned count) {
    std::vector<Xyz> directions(count);
    for (unsigned k = 0; k < count; ++k) {
        const float polar = std::acos(1 - 2 * (k + 0.5f) / count), azimuth = k * float(M_PI * (3 - std::sqrt(5.0)));
        directions[k] = {std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth), std::cos(polar)};
    }
    return directions;
}

struct Stopwatch {
    size_t cameras;
    unsigned threads;
    double seconds;

    template <class Work> void frame(const Work& work) const {
        std::atomic<size_t> taken = 0;
        const auto worker = [&] {
#if defined(__x86_64__)
            // Embree recommends both, for speed.
            _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
            _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
            for (size_t camera = taken++; camera < cameras; camera = taken++) work(camera);
        };
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < threads) helpers.emplace_back(worker);
        worker();
    }

    // Millions of rays a second over whole frames, after one that warms up.
    template <class Work> double rate(size_t rays_per_camera, const Work& work) const {
        frame(work);
        const auto start = Clock::now();
        size_t frames = 0;
        for (; frames == 0 || seconds_since(start) < seconds; ++frames) frame(work);
        return frames * cameras * rays_per_camera / seconds_since(start) / 1e6;
    }
};

void benchmark(const fs::path& folder, unsigned side, const Stopwatch& stopwatch) {
    const auto cameras = read_file<Camera>(folder / "cameras.f32");
    const auto corners = read_file<Xyz>(folder / "triangles.f32");
    if (side == 0 || side % 4 != 0) throw std::runtime_error("SIDE must be a multiple of 4");
    if (stopwatch.cameras > cameras.size()) throw std::runtime_error("the workload has too few cameras");

    // By default Embree holds back from 512-bit vectors.
    const char* more = std::getenv("EMBREE_CONFIG");
    const auto options = "frequency_level=simd512,threads=" + std::to_string(stopwatch.threads) + "," + (more ? more : "");
    const RTCDevice device = rtcNewDevice(options.c_str());
    if (!device) throw std::runtime_error("Embree did not start");
    const auto start = Clock::now();
    const RTCScene scene = build_scene(device, corners);
    const double build_seconds = seconds_since(start);

    const size_t pixels = size_t{side} * side;
    std::vector<float> depth(stopwatch.cameras * pixels), distances(stopwatch.cameras * PROBES);
    const auto rate = [&](auto renderer, RTCRayQueryFlags hint) {
        return stopwatch.rate(pixels, [&](size_t k) { renderer(scene, hint, cameras[k], side, &depth[k * pixels]); });
    };
    const auto best_rate = [&](auto renderer) {
        return std::max(rate(renderer, RTC_RAY_QUERY_FLAG_COHERENT), rate(renderer, RTC_RAY_QUERY_FLAG_INCOHERENT));
    };
    const double of_16 = best_rate(render<16>), of_8 = best_rate(render<8>);
    const double single = rate(render<1>, RTC_RAY_QUERY_FLAG_INCOHERENT);

    const auto sphere = fibonacci_sphere(PROBES);
    const double probes = stopwatch.rate(PROBES, [&](size_t camera) {
        for (unsigned k = 0; k < PROBES; ++k) {
            Packet<1> probe;
            aim(probe, 0, cameras[camera].position, sphere[k]);
            probe.trace(nullptr, scene, nullptr);
            distances[camera * PROBES + k] = probe.ray.tfar;
        }
    });

    std::ofstream file(folder / "embree-depth.f32", std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.write(reinterpret_cast<const char*>(depth.data()), depth.size() * sizeof(float));
    std::cout << R"({"mrays_per_s": )" << std::max({single, of_8, of_16}) << R"(, "single": )" << single
              << R"(, "packets_of_8": )" << of_8 << R"(, "packets_of_16": )" << of_16
              << R"(, "probe_mrays_per_s": )" << probes << R"(, "build_s": )" << build_seconds << "}\n";
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
}

}  // namespace

int main(int count, char** words) try {
    if (count != 6) throw std::runtime_error("usage: embree FOLDER CAMERAS SIDE THREADS SECONDS");
    constexpr int timings = 6;
    benchmark(words[1], std::stoul(words[3]), {std::stoul(words[2]), unsigned(std::stoul(words[4])), std::stod(words[5]) / timings});
} catch (const std::exception& error) {
    std::cerr << "embree: " << error.what() << "\n";
    return 1;
}
