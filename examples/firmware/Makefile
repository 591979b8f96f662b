# From a table of sensor readings to firmware that runs.
# Needs gcc-avr, avr-libc and simavr; `make prove` also needs gcc-arm-none-eabi and the extra `arm`.
# c50compile must be on the PATH: after `make demo`, run `. .venv/bin/activate` in the clone.

CPU = atmega328p
SHAPE = --optimize size --integers int16
SIMULATE = simavr --mcu $(CPU) --freq 16000000

.PHONY: run prove clean
.DELETE_ON_ERROR:

run: firmware.elf firmware.hex
	$(SIMULATE) $<

readings.csv: readings.py
	python3 $< > $@

pump.c50: readings.csv
	c50compile train $< --target state --numbers float32 \
		--types vibration_mg=integer --types current_ma=integer --flash-budget 4096 --cpu $(CPU) -o $@

pump.c: pump.c50
	c50compile emit $< $(SHAPE) --cpu $(CPU) --self-test -o $@

firmware.elf: main.c pump.c
	avr-gcc -mmcu=$(CPU) -DF_CPU=16000000UL -std=c99 -Os -Wall -Wextra -Werror $^ -o $@

firmware.hex: firmware.elf
	avr-objcopy -O ihex $< $@

# The same file on an emulated Cortex-M0+, against the model, on every reading and at every cut.
prove: pump.c readings.csv
	c50compile verify pump.c50 readings.csv --file pump.c --cpu cortex-m0plus

clean:
	rm -f readings.csv pump.c50 pump.c pump.h firmware.elf firmware.hex
