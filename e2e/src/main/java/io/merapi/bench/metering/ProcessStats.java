package io.merapi.bench.metering;

import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Reads the CPU time, memory, threads and open files of one process from /proc. */
public record ProcessStats(long pid) {
    /** The unit of the CPU times in /proc, USER_HZ. It is 100 on every Linux that runs Kubernetes. */
    private static final double TICKS_PER_SECOND = 100;

    public static ProcessStats of(SandboxDir dir, Component component) throws IOException {
        return new ProcessStats(
                Long.parseLong(Files.readString(dir.pid(component)).strip()));
    }

    double cpuSeconds() throws IOException {
        String stat = Files.readString(file("stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) / TICKS_PER_SECOND;
    }

    public double residentMib() throws IOException {
        return status("VmRSS") / 1024;
    }

    /**
     * Resident memory without file-backed pages. The kernel may reclaim those at any time, which could hide a leak.
     */
    public double anonymousMib() throws IOException {
        return status("RssAnon") / 1024;
    }

    public double peakMib() throws IOException {
        return status("VmHWM") / 1024;
    }

    void resetPeak() throws IOException {
        Files.writeString(file("clear_refs"), "5");
    }

    public double threads() throws IOException {
        return status("Threads");
    }

    public double openFiles() throws IOException {
        try (Stream<Path> files = Files.list(file("fd"))) {
            return (double) files.count();
        }
    }

    private double status(String metric) throws IOException {
        return Files.readAllLines(file("status")).stream()
                .filter(line -> line.startsWith(metric + ":"))
                .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow(() -> new SandboxException("process " + pid + " has ended"));
    }

    private Path file(String name) {
        return Path.of("/proc", Long.toString(pid), name);
    }
}
