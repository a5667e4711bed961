// The source of the files in ../corpus/fuzz-fatbin. In that directory, with this file as $S:
//     nvcc -dc -arch=compute_90 -maxrregcount=32 $S -o zstd.o && strip zstd.o
//     F='-fatbin -rdc=true -gencode=arch=compute_80,code=[compute_80,sm_90] -Xptxas=-O1,-dlcm=cg'
//     nvcc $F --compress-mode=speed $S -o lz4.fatbin
//     nvcc $F --compress-mode=none $S -o plain.fatbin
__device__ int count = 3;
