// The twin of chapter 5's matmul, for tiles that divide M and N.
#include "kernel_operator.h"
using namespace AscendC;

class Product {
public:
    __aicore__ inline Product(int k, int n, int tileM, int tileN, bool keepB) : k(k), n(n), tileM(tileM), tileN(tileN) {
        pipe.InitBuffer(a1, 1, tileM * k * sizeof(half));
        pipe.InitBuffer(b1, 1, k * (keepB ? n : tileN) * sizeof(half));
        pipe.InitBuffer(a2, 1, slice * k * sizeof(half));
        pipe.InitBuffer(b2, 1, k * tileN * sizeof(half));
        pipe.InitBuffer(co1, 1, slice * tileN * sizeof(float));
    }

    template <class Queue>
    __aicore__ inline LocalTensor<half> Fetch(Queue& queue, __gm__ half* from, uint16_t rows, uint16_t columns, uint16_t pitch) {
        GlobalTensor<half> source;
        source.SetGlobalBuffer(from);
        auto tile = queue.template AllocTensor<half>();
        DataCopy(tile, source, Nd2NzParams{1, rows, columns, 0, pitch, rows, 1, 0});
        queue.EnQue(tile);
        return queue.template DeQue<half>();
    }

    __aicore__ inline void Multiply(__gm__ float* to, const LocalTensor<half>& aTile, const LocalTensor<half>& bTile) {
        GlobalTensor<float> c;
        c.SetGlobalBuffer(to);
        auto bLocal = b2.AllocTensor<half>();
        for (int column = 0; column < tileN; column += 16)
            LoadData(bLocal[column * 16], bTile[column * k], LoadData2DParams(0, k / 16, 1, 0, tileN / 16 - 1, true, 0));
        b2.EnQue(bLocal);
        bLocal = b2.DeQue<half>();
        for (int row = 0; row < tileM; row += slice) {
            const int m = tileM - row < slice ? tileM - row : slice;
            auto aLocal = a2.AllocTensor<half>();
            for (int at = 0; at < m; at += 16)
                LoadData(aLocal[at * k], aTile[(row + at) * 16], LoadData2DParams(0, k / 16, tileM / 16, 0, 0, false, 0));
            a2.EnQue(aLocal);
            aLocal = a2.DeQue<half>();
            auto cLocal = co1.AllocTensor<float>();
            Mmad(cLocal, aLocal, bLocal, MmadParams(m, tileN, k, 0, false, true));
            a2.FreeTensor(aLocal);
            co1.EnQue(cLocal);
            cLocal = co1.DeQue<float>();
            Fixpipe(c[row * n], cLocal, FixpipeParamsV220(tileN, m, m, n, false));
            co1.FreeTensor(cLocal);
        }
        b2.FreeTensor(bLocal);
    }

    static constexpr int slice = 128;
    int k, n, tileM, tileN;
    TPipe pipe;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> co1;
};

extern "C" __global__ __aicore__ void residency(__gm__ half* a, __gm__ half* b, __gm__ float* c, int m, int k, int n,
                                                int tileM, int tileN, bool keepB) {
    Product op(k, n, tileM, tileN, keepB);
    LocalTensor<half> allB;
    if (keepB) allB = op.Fetch(op.b1, b, k, n, n);
    for (int row = 0; row < m; row += tileM) {
        auto aTile = op.Fetch(op.a1, a + row * k, tileM, k, k);
        for (int column = 0; column < n; column += tileN) {
            auto bTile = keepB ? allB[column * k] : op.Fetch(op.b1, b + column, k, tileN, n);
            op.Multiply(c + row * n + column, aTile, bTile);
            if (!keepB) op.b1.FreeTensor(bTile);
        }
        op.a1.FreeTensor(aTile);
    }
    if (keepB) op.b1.FreeTensor(allB);
}
