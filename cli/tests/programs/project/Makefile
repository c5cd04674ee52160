# As old projects have it: a GPU that is long gone, a toolkit that is not there, and g++ to link.
NVCC ?= nvcc
TOOLKIT = /usr/local/cuda-7.5
FLAGS = -O3 -m64 -arch=sm_20 -gencode arch=compute_35,code=\"sm_35,compute_35\" -Xptxas -v \
	-Xcompiler -Wall,-fPIC --use_fast_math -I$(TOOLKIT)/include -std=c++11

shapes: main.o expected.o libkernels.a link.o
	$(CXX) $^ -L$(TOOLKIT)/lib64 -lcudart -o $@

libkernels.a: area.o sum.o
	$(NVCC) -lib $^ -o $@

link.o: area.o sum.o
	$(NVCC) -dlink $^ -o $@

%.o: src/%.cu
	$(NVCC) $(FLAGS) -rdc=true -MMD -c $<

main.o: src/main.cpp
	$(CXX) -DSCALE=3 -I$(TOOLKIT)/include -c $<

expected.o: src/expected.c
	$(NVCC) $(FLAGS) -c $< -o $@
