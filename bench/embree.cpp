// Times Embree 4 on a folder from workload.py, and prints one line of JSON.
//
//     embree FOLDER CAMERAS SIDE depth|probes|lidar THREADS SECONDS
//
// For depth, each way to trace gets an equal share of the time. The distances go to FOLDER/embree.f32.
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

// The lidar's beams reach this far above and below its horizon.
constexpr double LIDAR_ELEVATION = M_PI / 8;

Xyz normalized(const Xyz& v) {
    const float length = std::hypot(v[0], v[1], v[2]);
    return {v[0] / length, v[1] / length, v[2] / length};
}

struct Camera {
    Xyz position, corner, across, down;

    // Its forward component is 1, so the distance along it is depth.
    float direction(int axis, float u, float v) const { return corner[axis] + u * across[axis] + v * down[axis]; }

    // Its forward, right and down axes.
    std::array<Xyz, 3> axes() const {
        const Xyz forward = {direction(0, 0.5f, 0.5f), direction(1, 0.5f, 0.5f), direction(2, 0.5f, 0.5f)};
        return {normalized(forward), normalized(across), normalized(down)};
    }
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

// A row for each beam, from the top. Each starts behind the sensor and turns clockwise.
std::vector<Xyz> spinning_lidar(unsigned side) {
    std::vector<Xyz> directions;
    for (unsigned row = 0; row < side; ++row) {
        for (unsigned column = 0; column < side; ++column) {
            const double down = LIDAR_ELEVATION * (2.0 * row / (side - 1) - 1), right = M_PI * (2.0 * column / side - 1);
            directions.push_back({float(std::cos(down) * std::cos(right)), float(std::cos(down) * std::sin(right)), float(std::sin(down))});
        }
    }
    return directions;
}

// Single rays, whose directions are along the camera's axes.
void cast(RTCScene scene, const Camera& camera, const std::vector<Xyz>& directions, float* distances) {
    const auto [forward, right, down] = camera.axes();
    for (const Xyz& local : directions) {
        Xyz direction;
        for (int k = 0; k < 3; ++k) direction[k] = local[0] * forward[k] + local[1] * right[k] + local[2] * down[k];
        Packet<1> single;
        aim(single, 0, camera.position, direction);
        single.trace(nullptr, scene, nullptr);
        *distances++ = single.ray.tfar;
    }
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

void benchmark(const fs::path& folder, unsigned side, const std::string& work, const Stopwatch& stopwatch) {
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

    const auto directions = work == "probes" ? fibonacci_sphere(PROBES) : spinning_lidar(side);
    const size_t rays = work == "depth" ? size_t{side} * side : directions.size();
    std::vector<float> distances(stopwatch.cameras * rays);
    const auto depth_rate = [&](auto renderer, RTCRayQueryFlags hint) {
        return stopwatch.rate(rays, [&](size_t k) { renderer(scene, hint, cameras[k], side, &distances[k * rays]); });
    };
    const auto coherent = RTC_RAY_QUERY_FLAG_COHERENT, incoherent = RTC_RAY_QUERY_FLAG_INCOHERENT;
    const double rate = work == "depth"
        ? std::max({depth_rate(render<16>, coherent), depth_rate(render<16>, incoherent), depth_rate(render<8>, coherent),
                    depth_rate(render<8>, incoherent), depth_rate(render<1>, incoherent)})
        : stopwatch.rate(rays, [&](size_t k) { cast(scene, cameras[k], directions, &distances[k * rays]); });

    std::ofstream file(folder / "embree.f32", std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.write(reinterpret_cast<const char*>(distances.data()), distances.size() * sizeof(float));
    std::cout << R"({"mrays_per_s": )" << rate << R"(, "build_s": )" << build_seconds << "}\n";
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
}

}  // namespace

int main(int count, char** words) try {
    const std::string work = count == 7 ? words[4] : "";
    if (work != "depth" && work != "probes" && work != "lidar")
        throw std::runtime_error("usage: embree FOLDER CAMERAS SIDE depth|probes|lidar THREADS SECONDS");
    const int timings = work == "depth" ? 5 : 1;
    benchmark(words[1], std::stoul(words[3]), work, {std::stoul(words[2]), unsigned(std::stoul(words[5])), std::stod(words[6]) / timings});
} catch (const std::exception& error) {
    std::cerr << "embree: " << error.what() << "\n";
    return 1;
}
