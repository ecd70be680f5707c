package io.merapi.bench.csv;

import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Reads a file of comma-separated values that has a header and no quoting, as the published traces are. */
public final class CsvFile {
    private CsvFile() {}

    /** One line, whose cells are found by the names of their columns. */
    public record Row(List<String> columns, List<String> cells) {
        /** Empty if the file has no such column. */
        public String text(String column) {
            int position = columns.indexOf(column);
            return position < 0 || position >= cells.size() ? "" : cells.get(position);
        }

        public double number(String column) {
            try {
                return Double.parseDouble(text(column));
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException("a line has no number in the column " + column, e);
            }
        }

        public int count(String column) {
            return (int) number(column);
        }
    }

    public static <T> List<T> read(Path file, Function<Row, T> parse) {
        try {
            List<List<String>> lines = Files.readAllLines(file).stream()
                    .map(line -> List.of(line.split(",", -1)))
                    .toList();
            if (lines.size() < 2) {
                throw new SandboxException(file + " has no data");
            }
            return lines.stream()
                    .skip(1)
                    .map(cells -> parse.apply(new Row(lines.getFirst(), cells)))
                    .toList();
        } catch (IOException e) {
            throw new SandboxException(file + " is missing or cannot be read", e);
        } catch (IllegalArgumentException e) {
            throw new SandboxException(file + ": " + e.getMessage(), e);
        }
    }
}
