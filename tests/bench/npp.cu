/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVIDIA's NPP as a peer (see peer.cpp), for the warps. Its time does not depend on the pictures.
 *
 * build: nvcc -O2 npp.cu -lnppig -lnppc -o bench-npp */
#include "clock.hpp"

#include <cmath>
#include <iostream>
#include <npp.h>
#include <string>

const int WIDTH = 1920, HEIGHT = 1080, FRAMES = 16;
const size_t BYTES = (size_t) WIDTH * HEIGHT * 4;
const NppiSize SIZE = { WIDTH, HEIGHT };
const NppiRect ALL = { 0, 0, WIDTH, HEIGHT };
const double PERSPECTIVE[3][3] = { { 0.95, 0.08, 20 }, { -0.06, 0.97, 45 }, { 1e-5, 2e-5, 1 } };
const double COS = 0.5, SIN = std::sqrt (0.75), MID_X = (WIDTH - 1) / 2., MID_Y = (HEIGHT - 1) / 2.;
const double ROTATION[2][3] = { { COS, SIN, (1 - COS) * MID_X - SIN * MID_Y },
  { -SIN, COS, SIN * MID_X + (1 - COS) * MID_Y } };

static Npp8u *sources, *results, *pinned;
static float *map_x, *map_y;
static NppStreamContext stream;

__global__ void
fill_maps (float *across, float *down)
{
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = (i % WIDTH - WIDTH / 2) / 1400.f, y = (i / WIDTH - HEIGHT / 2) / 1400.f;
  const float focal = 1400 * (1 - 0.25f * (x * x + y * y));

  across[i] = WIDTH / 2 + focal * x;
  down[i] = HEIGHT / 2 + focal * y;
}

static bool
run (const std::string &name, int call)
{
  const bool gray = name.find ("-gray") != std::string::npos, round_trip = name == "warp-host-to-host";
  const std::string job = name.substr (0, name.find ('-'));
  const int stride = gray ? WIDTH : 4 * WIDTH;
  Npp8u *from = sources + call % FRAMES * BYTES, *to = results + call % FRAMES * BYTES;
  NppStatus status = NPP_NOT_IMPLEMENTED_ERROR;

  if (name.find ("-nv12") != std::string::npos)
    return false;
  if (round_trip)
    cudaMemcpyAsync (from, pinned, BYTES, cudaMemcpyHostToDevice);
  if (job == "warp")
    status = (gray ? nppiWarpPerspective_8u_C1R_Ctx : nppiWarpPerspective_8u_C4R_Ctx) (
        from, SIZE, stride, ALL, to, stride, ALL, PERSPECTIVE, NPPI_INTER_LINEAR, stream);
  else if (job == "rotate")
    status = (gray ? nppiWarpAffine_8u_C1R_Ctx : nppiWarpAffine_8u_C4R_Ctx) (
        from, SIZE, stride, ALL, to, stride, ALL, ROTATION, NPPI_INTER_LINEAR, stream);
  else if (job == "remap")
    status = (gray ? nppiRemap_8u_C1R_Ctx : nppiRemap_8u_C4R_Ctx) (from, SIZE, stride, ALL, map_x,
        4 * WIDTH, map_y, 4 * WIDTH, to, stride, SIZE, NPPI_INTER_LINEAR, stream);
  if (round_trip)
    cudaMemcpy (pinned, to, BYTES, cudaMemcpyDeviceToHost);
  return status >= 0;
}

int
main ()
{
  cudaDeviceProp device;
  std::string name;

  if (cudaGetDeviceProperties (&device, 0) || cudaMalloc (&sources, FRAMES * BYTES) ||
      cudaMalloc (&results, FRAMES * BYTES) || cudaMallocHost (&pinned, BYTES) ||
      cudaMalloc (&map_x, BYTES) || cudaMalloc (&map_y, BYTES))
    return 1;
  stream.nMultiProcessorCount = device.multiProcessorCount;
  stream.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  stream.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  stream.nSharedMemPerBlock = device.sharedMemPerBlock;
  stream.nCudaDevAttrComputeCapabilityMajor = device.major;
  stream.nCudaDevAttrComputeCapabilityMinor = device.minor;
  fill_maps<<<WIDTH * HEIGHT / 256, 256>>> (map_x, map_y);

  std::cout << "NPP" << std::endl;
  for (int first, count; std::cin >> name >> first >> count;) {
    bool done = true;
    /* Back to back, with one wait at the end. */
    const double seconds = mean_seconds (first, count, [&] (int call) {
      done = done && run (name, call) && (call + 1 < first + count || !cudaDeviceSynchronize ());
    });

    std::cout << (done ? seconds : 0) << std::endl;
  }
  return 0;
}
