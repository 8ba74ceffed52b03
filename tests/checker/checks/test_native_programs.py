import json

SOURCE = """#include <cstdio>
__global__ void find(int *x) { *x = 42; }
int main(int count, char **) {
    bool is_fixed = count > 1;
    int *x, *h;
    cudaMalloc(&x, 4), cudaMallocHost(&h, 4), *h = 0;
    find<<<1, 1500>>>(x);
    if (is_fixed) cudaGetLastError();
    find<<<1, 1>>>(x);
    cudaMemcpyAsync(h, x, 4, cudaMemcpyDeviceToHost);
    if (is_fixed) cudaStreamSynchronize(0);
    printf("%d\\n", *h);
    return cudaDeviceSynchronize();
}
"""


def test_a_refused_launch_and_an_early_read(tmp_path, run_fakecuda):
    (tmp_path / "a.cu").write_text(SOURCE)
    ran = run_fakecuda("run", "--check", "--report", "report.json", "a.cu", timeout=120)
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert [(one["kind"], one["locations"][0]["line"]) for one in findings] == [("stream-race", 12), ("bad-launch", 7)]
    assert (ran.stdout, ran.returncode) == ("0\n", 1)
    fixed = run_fakecuda("run", "--check", "a.cu", "fixed", timeout=120)
    assert (fixed.stdout, fixed.returncode) == ("42\n", 0)
