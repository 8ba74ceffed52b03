"""What a program in CUTLASS's manner is told on the default device."""

from support.native import nvcc, run_alone

SOURCE = """
#include <cstdio>
__global__ void kernel() {}
struct Buffer { void *data; ~Buffer() { puts(cudaGetErrorName(cudaFree(data))); } } buffer;
int main(int, char **arguments) {
    unsigned blocks = arguments[1][0] - '0';
    int count;
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {blocks, 1, 1};
    cudaLaunchConfig_t config{blocks, 1, 0, 0, &cluster, 1};
    cudaMalloc(&buffer.data, 4);
    for (int turn = 0; turn < 2; turn++) cudaOccupancyMaxActiveClusters(&count, kernel, &config);
}"""


def test_only_a_cluster_larger_than_the_device_is_worth_a_line(tmp_path):
    (tmp_path / "query.cu").write_text(SOURCE)
    nvcc("-arch=sm_90", "query.cu", "-o", "query", cwd=tmp_path)
    (line,) = run_alone(tmp_path / "query", "8").stderr.splitlines()
    assert "--device h100" in line
    for ran in run_alone(tmp_path / "query", "4"), run_alone(tmp_path / "query", "8", FAKECUDA_DEVICE="h100"):
        assert (ran.stdout, ran.stderr) == ("cudaErrorCudartUnloading\n", "")
