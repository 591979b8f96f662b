import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.StringJoiner;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;

/**
 * Fits a Weka learner: WekaFit CLASS BINNED SECONDS TRAIN.arff TEST.arff [TRAIN.arff TEST.arff]...
 *
 * For each pair it prints one line of JSON: the best CPU seconds of the fits made within SECONDS. If
 * that is 0, it adds the model's text, and the class distribution of every training row and then test row.
 */
public class WekaFit {
    // Weka takes minutes to print a larger model.
    static final int MOST_ROWS_PRINTED = 50_000;

    public static void main(String[] arguments) throws Exception {
        boolean binned = Boolean.parseBoolean(arguments[1]);
        for (int at = 3; at < arguments.length; at += 2) {
            Instances train = read(arguments[at]), test = read(arguments[at + 1]), given;
            Classifier learner;
            Discretize bins;
            double best = Double.MAX_VALUE, spent = 0;
            do {
                double start = seconds();
                bins = new Discretize();
                bins.setInputFormat(train);
                given = binned ? Filter.useFilter(train, bins) : train;
                learner = Classifier.forName(arguments[0], null);
                learner.buildClassifier(given);
                double took = seconds() - start;
                best = Math.min(best, took);
                spent += took;
            } while (spent < Double.parseDouble(arguments[2]));

            StringJoiner scores = new StringJoiner(",");
            String text = "";
            if (Double.parseDouble(arguments[2]) == 0) {
                for (Instances rows : new Instances[] {given, binned ? Filter.useFilter(test, bins) : test}) {
                    for (int row = 0; row < rows.numInstances(); row++) {
                        scores.add(Arrays.toString(learner.distributionForInstance(rows.instance(row))));
                    }
                }
                if (train.numInstances() <= MOST_ROWS_PRINTED) {
                    text = learner.toString().replaceAll("[\\s\\\\]+", " ");
                }
            }
            System.out.println("{\"seconds\": " + best + ", \"text\": \"" + text + "\", \"scores\": [" + scores + "]}");
        }
    }

    static Instances read(String file) throws Exception {
        Instances rows = new Instances(new FileReader(file));
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    static double seconds() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    }
}
