/* Enough of NVIDIA's driver for TensorFlow to list two cards. It runs no kernel, so neither can start. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101, UNAVAILABLE = 46 };
enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76 };

static int cards[2], visible;
static pid_t started_in;

/* As the real driver does, it reads the variable until that gives a card, numbers those cards from 0,
   and is of no use after a fork. */
int cuInit(unsigned flags) {
    if (!started_in) {
        const char *chosen = getenv("CUDA_VISIBLE_DEVICES");
        for (const char *c = chosen ? chosen : "0,1"; *c == '0' || *c == '1' || *c == ','; c++)
            if (*c != ',' && visible < 2) cards[visible++] = *c - '0';
        if (!visible) return NO_DEVICE;
        started_in = getpid();
    }
    return started_in != getpid() ? NOT_INITIALIZED : OK;
}

static int ready(void) { return started_in == getpid(); }

int cuDriverGetVersion(int *version) { *version = 13000; return OK; }

int cuDeviceGetCount(int *count) {
    if (!ready()) return NOT_INITIALIZED;
    *count = visible;
    return OK;
}

int cuDeviceGet(int *device, int number) {
    if (!ready()) return NOT_INITIALIZED;
    if (number < 0 || number >= visible) return INVALID_DEVICE;
    *device = cards[number];
    return OK;
}

int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Stub card %d", device); return OK; }
int cuDeviceGetPCIBusId(char *id, int size, int device) { snprintf(id, size, "0000:0%d:00.0", device); return OK; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 8UL << 30; return OK; }
int cuDeviceCanAccessPeer(int *can, int device, int peer) { *can = 0; return OK; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == MAJOR ? 8 : attribute == MINOR ? 0 : attribute == MULTIPROCESSORS ? 64 : 1024;
    return OK;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { *flags = *active = 0; return OK; }
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) { return OK; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return UNAVAILABLE; }
int cuCtxGetCurrent(void **context) { *context = NULL; return OK; }
int cuGetErrorName(int error, const char **name) { *name = "CUDA_ERROR_DEVICE_UNAVAILABLE"; return OK; }
int cuGetErrorString(int error, const char **text) { *text = "the card is busy or unavailable"; return OK; }

/* Under their names, the same library stands for CUDA's runtime and for the driver's management half. */
int cudaGetDevice(int *device) { return UNAVAILABLE; }
const char *cudaGetErrorString(int error) { return "the card is busy or unavailable"; }
int nvmlInit_v2(void) { return OK; }
