package io.merapi.scheduler.shares;

import io.merapi.scheduler.resources.Amounts;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Divides one resource by weight: weighted max-min fairness, in whole units. */
final class FairDivision {
    /** A claimant gets at least its floor and at most what it wants; what it does not want goes to the others. */
    record Claim(int weight, long floor, long want) {
        double at(double level) {
            return Math.min((double) want, Math.max((double) floor, level * weight));
        }
    }

    private FairDivision() {}

    /** Fractions go by largest remainder, and on a tie to the earlier claim. Floors that exceed the room shrink in proportion. */
    static long[] divide(long room, List<Claim> claims) {
        if (claims.stream().mapToLong(Claim::want).reduce(0, Amounts::sum) <= room) {
            return claims.stream().mapToLong(Claim::want).toArray();
        }
        double floors = total(claims, 0);
        double scale = floors > (double) room ? room / floors : 1;
        double level = scale < 1 ? 0 : level(room, claims);
        double[] exact =
                claims.stream().mapToDouble(claim -> claim.at(level) * scale).toArray();
        long[] whole = Arrays.stream(exact).mapToLong(share -> (long) share).toArray();
        IntStream.range(0, whole.length)
                .filter(claim -> whole[claim] < claims.get(claim).want())
                .boxed()
                .sorted(Comparator.comparingLong(claim -> -Math.round((exact[claim] - whole[claim]) * 1e6)))
                .limit(Math.max(0, room - Arrays.stream(whole).sum()))
                .forEach(claim -> whole[claim]++);
        return whole;
    }

    /** The amount per unit of weight at which the claims just fill the room. */
    private static double level(long room, List<Claim> claims) {
        double low = 0;
        double high = (double) room;
        for (int halving = 0; halving < 64; halving++) {
            double middle = (low + high) / 2;
            if (total(claims, middle) > (double) room) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return low;
    }

    private static double total(List<Claim> claims, double level) {
        double total = 0;
        for (Claim claim : claims) {
            total += claim.at(level);
        }
        return total;
    }
}
