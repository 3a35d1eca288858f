module example.com/climb

go 1.26.8
