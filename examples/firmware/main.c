/* Firmware for an ATmega328P, as on an Arduino Uno: it watches a pump and reports on the serial port. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>

#include "pump.h"

/* In place of sensors, a few recorded readings. A temperature of 0 is the probe dropping out. */
static const struct {
    int8_t speed;
    int16_t vibration_mg, current_ma, bearing_tenths, pressure_mbar;
} recording[] = {
    {PUMP_SPEED_MEDIUM, 118, 905, 452, 2480},
    {PUMP_SPEED_MEDIUM, 236, 890, 601, 2510},
    {PUMP_SPEED_HIGH, 215, 750, 0, 1020},
    {PUMP_SPEED_HIGH, 170, 1590, 490, 4950},
};

static void say(const char *line)
{
    do {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = (uint8_t)(*line ? *line : '\n');
    } while (*line++);
}

int main(void)
{
    UBRR0 = F_CPU / 16 / 9600 - 1;
    UCSR0B = _BV(TXEN0);
    say(pump_self_test() == 0 ? "self-test passed" : "SELF-TEST FAILED");

    for (uint8_t at = 0; at < sizeof recording / sizeof *recording; at++) {
        pump_inputs now;
        pump_clear(&now);
        now.speed = recording[at].speed;
        now.vibration_mg = pump_integer_of(recording[at].vibration_mg);
        now.current_ma = pump_integer_of(recording[at].current_ma);
        now.pressure_bar = recording[at].pressure_mbar / 1000.0f;
        if (recording[at].bearing_tenths) now.bearing_c = recording[at].bearing_tenths / 10.0f;
        say(pump_class_name(pump_predict(&now)));
    }

    /* Sleeping with interrupts off ends a simulation. */
    cli();
    sleep_mode();
}
