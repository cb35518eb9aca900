public class Work {
    static long hot_spot(long rounds) {
        long x = 1;
        for (long i = 0; i < rounds; i++) {
            x = (x ^ i) * 6364136223846793005L;
        }
        return x;
    }

    public static void main(String[] arguments) {
        long total = 0;
        for (int i = 0; i < 60000; i++) {
            total += hot_spot(10000);
        }
        System.out.println(total != 0 ? "ok" : "wrong");
    }
}
