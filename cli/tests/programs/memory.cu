// Every kind of memory, and copies between them.
#include "check.h"

struct Link { Link *next; int value; };

__constant__ int weights[3] = {1, 2, 3};
__device__ int total, unused = 9;
__managed__ int counter = 40;

__global__ void weigh() { total = weights[0] + 10 * weights[1] + 100 * weights[2], counter++; }
__global__ void walk(Link *link, int **last) {
  for (; link; link = link->next) link->value *= 2, *last = &link->value;
}
__global__ void number(cudaPitchedPtr box) {
  ((char *)box.ptr)[(threadIdx.z * box.ysize + threadIdx.y) * box.pitch + threadIdx.x] = 100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x;
}

static void linear() {
  char *device, host[9] = "abcdefgh";
  size_t before, after, all;
  OK(cudaMemGetInfo(&before, &all)); INVALID(cudaMemGetInfo(0, 0));
  OK(cudaMalloc(&device, 8)); INVALID(cudaMalloc((void **)0, 8)); GIVES(cudaMalloc(&device, 1ull << 40), cudaErrorMemoryAllocation);
  OK(cudaMemGetInfo(&after, &all)); GIVES(before - after, 8);
  OK(cudaMemcpy(device, host, 8, cudaMemcpyHostToDevice)); OK(cudaMemset(device + 1, '-', 2)); OK(cudaMemsetAsync(device + 7, '!', 1));
  OK(cudaMemcpyAsync(device + 4, device, 2, cudaMemcpyDeviceToDevice)); OK(cudaMemcpy(host, device, 8, cudaMemcpyDefault));
  HOLDS(!strcmp(host, "a--da-g!"));
  INVALID(cudaMemcpy(device, host, 9, cudaMemcpyHostToDevice)); INVALID(cudaMemcpy(host, host, 1, cudaMemcpyHostToDevice));
  INVALID(cudaMemcpyAsync(0, device, 1, cudaMemcpyDeviceToHost)); INVALID(cudaMemset(host, 0, 1)); INVALID(cudaMemsetAsync(device, 0, 9));
  GIVES(cudaMemcpy(device, host, 1, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
  INVALID(cudaFree(device + 1)); INVALID(cudaFreeHost(device)); OK(cudaFree(device)); INVALID(cudaFree(device)); OK(cudaFree(0));
  INVALID(cudaMemcpy(host, device, 1, cudaMemcpyDeviceToHost));
}

static void boxes() {
  char host[2][3][4], flat[3][4], *rows;
  size_t pitch;
  cudaPitchedPtr box;
  cudaExtent size = make_cudaExtent(4, 3, 2);
  OK(cudaMalloc3D(&box, size)); INVALID(cudaMalloc3D(0, size));
  number<<<1, dim3(4, 3, 2)>>>(box);
  OK(cudaMemset3D(box, 77, make_cudaExtent(1, 2, 2))); INVALID(cudaMemset3DAsync(box, 0, make_cudaExtent(1, 3, 3)));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = box, copy.dstPtr = make_cudaPitchedPtr(host, 4, 4, 3), copy.extent = size, copy.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&copy)); HOLDS(host[1][2][3] == 123 && host[1][1][0] == 77 && host[1][2][0] == 120);
  copy.srcPos = make_cudaPos(1, 1, 1), copy.extent = make_cudaExtent(1, 1, 1);
  OK(cudaMemcpy3DAsync(&copy)); GIVES(host[0][0][0], 111); INVALID(cudaMemcpy3D(0));

  OK(cudaMallocPitch(&rows, &pitch, 4, 3)); HOLDS(pitch >= 4); GIVES(cudaMallocPitch(&rows, &pitch, 1 << 20, 1 << 20), cudaErrorMemoryAllocation);
  OK(cudaMallocPitch(&rows, &pitch, 4, 3));
  OK(cudaMemcpy2D(rows, pitch, host[1], 4, 4, 3, cudaMemcpyHostToDevice)); OK(cudaMemset2D(rows + 1, pitch, 5, 1, 2));
  OK(cudaMemcpy2DAsync(flat, 4, rows, pitch, 4, 3, cudaMemcpyDeviceToHost)); HOLDS(flat[1][1] == 5 && flat[2][1] == 121);
  GIVES(cudaMemcpy2D(flat, 3, rows, pitch, 4, 3, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
  INVALID(cudaMemset2DAsync(rows, pitch, 0, 4, 4)); INVALID(cudaMemset2D(flat, 4, 0, 4, 3)); INVALID(cudaMemset3D(box, 0, make_cudaExtent(1, 3, 3)));
  GIVES(cudaMemcpy2DAsync(flat, 4, rows, pitch, 4, 3, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection); INVALID(cudaMemcpy3DAsync(0));
}

// One list runs through every kind of memory that a kernel can reach.
static void pointers() {
  Link *device, *managed, *pinned, own = {0, 4}, *registered, first;
  int **last, value;
  cudaPointerAttributes about;
  OK(cudaMalloc(&device, sizeof(Link))); OK(cudaMallocManaged(&managed, sizeof(Link))); OK(cudaMallocHost((void **)&pinned, sizeof(Link)));
  OK(cudaHostAlloc(&last, 8, cudaHostAllocMapped)); INVALID(cudaHostAlloc(&last, 8, 64)); INVALID(cudaMallocManaged(&managed, 0));
  GIVES(cudaMallocHost((void **)&last, 1ull << 40), cudaErrorMemoryAllocation);
  OK(cudaHostRegister(&own, sizeof own, cudaHostRegisterMapped)); GIVES(cudaHostRegister(&own.value, 4, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&registered, &own, 0)); INVALID(cudaHostGetDevicePointer(&registered, &value, 0));
  first = {managed, 1}, *managed = {registered, 2}, own.next = pinned, *pinned = {0, 3};
  OK(cudaMemcpy(device, &first, sizeof first, cudaMemcpyHostToDevice));
  walk<<<1, 1>>>(device, last);
  OK(cudaMemcpy(&first, device, sizeof first, cudaMemcpyDeviceToHost));
  HOLDS(first.value == 2 && managed->value == 4 && own.value == 8 && pinned->value == 6 && *last == &pinned->value);

  OK(cudaPointerGetAttributes(&about, &managed->value)); HOLDS(about.type == cudaMemoryTypeManaged && about.hostPointer == &managed->value);
  OK(cudaPointerGetAttributes(&about, device)); HOLDS(about.type == cudaMemoryTypeDevice && !about.hostPointer);
  OK(cudaPointerGetAttributes(&about, &value)); GIVES(about.type, cudaMemoryTypeUnregistered); INVALID(cudaPointerGetAttributes(0, device));
  OK(cudaMemPrefetchAsync(managed, 8, 0)); INVALID(cudaMemPrefetchAsync(device, 8, 0));
  OK(cudaMemAdvise(managed, 8, cudaMemAdviseSetReadMostly, 0)); INVALID(cudaMemAdvise(managed, 99, cudaMemAdviseSetReadMostly, 0));
  OK(cudaStreamAttachMemAsync(0, managed)); INVALID(cudaStreamAttachMemAsync(0, pinned));
  OK(cudaHostUnregister(&own)); GIVES(cudaHostUnregister(&own), cudaErrorHostMemoryNotRegistered);
  INVALID(cudaFree(pinned)); OK(cudaFreeHost(pinned)); OK(cudaFree(managed));
}

static void variables() {
  int value = 7, *address;
  size_t bytes;
  OK(cudaMemcpyToSymbol(weights, &value, 4, 4)); INVALID(cudaMemcpyToSymbol(weights, &value, 4, 12));
  GIVES(cudaMemcpyToSymbol((const void *)&value, &value, 4), cudaErrorInvalidSymbol);
  GIVES(cudaMemcpyToSymbolAsync(weights, &value, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
  counter++;
  weigh<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, total, 4)); GIVES(value, 371); GIVES(counter, 42); INVALID(cudaMemcpyFromSymbolAsync(&value, total, 8));
  GIVES(cudaMemcpyFromSymbol(&value, bytes, 4), cudaErrorInvalidSymbol);
  OK(cudaGetSymbolSize(&bytes, weights)); GIVES(bytes, 12); GIVES(cudaGetSymbolSize(&bytes, value), cudaErrorInvalidSymbol);
  OK(cudaGetSymbolAddress((void **)&address, unused)); GIVES(cudaGetSymbolAddress((void **)&address, value), cudaErrorInvalidSymbol);
  OK(cudaMemcpy(&value, address, 4, cudaMemcpyDeviceToHost)); GIVES(value, 9); INVALID(cudaFree(address));
  OK(cudaDeviceReset()); OK(cudaMemcpyFromSymbol(&value, weights, 4, 4)); GIVES(value, 2); GIVES(counter, 40);
}

static void pools() {
  cudaMemPool_t usual, own;
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  unsigned long long threshold = 1 << 20, found;
  int *memory;
  OK(cudaDeviceGetDefaultMemPool(&usual, 0)); BAD_DEVICE(cudaDeviceGetMemPool(&own, 1)); INVALID(cudaMemPoolDestroy(usual));
  BAD_DEVICE(cudaDeviceGetDefaultMemPool(&own, 1));
  OK(cudaMemPoolCreate(&own, &properties)); INVALID(cudaMemPoolCreate(&own, 0));
  OK(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold)); INVALID(cudaMemPoolSetAttribute(own, cudaMemPoolAttrUsedMemCurrent, &found));
  OK(cudaMemPoolGetAttribute(own, cudaMemPoolAttrReleaseThreshold, &found)); GIVES(found, threshold); INVALID(cudaMemPoolGetAttribute(0, cudaMemPoolAttrReleaseThreshold, &found));
  OK(cudaMallocFromPoolAsync(&memory, 4, own, 0)); OK(cudaFreeAsync(memory, 0)); INVALID(cudaFreeAsync(memory, 0)); INVALID(cudaMallocFromPoolAsync(&memory, 4, 0, 0));
  GIVES(cudaMallocAsync(&memory, 1ull << 40, 0), cudaErrorMemoryAllocation);
  OK(cudaMemPoolTrimTo(own, 0)); INVALID(cudaMemPoolTrimTo(0, 0)); OK(cudaMemPoolDestroy(own));
}

int main() {
  GIVES(counter, 40);
  linear(), boxes(), pointers(), variables(), pools();
  puts("passed");
}
