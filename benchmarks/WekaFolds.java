// java -cp weka.jar WekaFolds.java TABLE.arff REPEATS: times Weka's TAN over 10 folds, and prints JSON.
// BayesNet cuts numbers by Fayyad and Irani's rule on whatever it is trained on, so inside each fold.
import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.bayes.BayesNet;
import weka.classifiers.bayes.net.search.local.TAN;
import weka.core.Instances;

public class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        Instances table = new Instances(new FileReader(arguments[0]));
        table.setClassIndex(table.numAttributes() - 1);
        double[] seconds = new double[Integer.parseInt(arguments[1])];
        int right = 0;
        for (int run = 0; run < seconds.length; run++) {
            long started = System.nanoTime();
            right = 0;
            for (int fold = 0; fold < 10; fold++) {
                Instances training = new Instances(table, table.size());
                for (int row = 0; row < table.size(); row++) if (row % 10 != fold) training.add(table.get(row));
                BayesNet network = new BayesNet();
                network.setSearchAlgorithm(new TAN());
                network.buildClassifier(training);
                for (int row = fold; row < table.size(); row += 10)
                    if (network.classifyInstance(table.get(row)) == table.get(row).classValue()) right++;
            }
            seconds[run] = (System.nanoTime() - started) / 1e9;
        }
        Arrays.sort(seconds);
        System.out.println("{\"cv\": " + seconds[seconds.length / 2] + ", \"accuracy\": " + 100.0 * right / table.size() + "}");
    }
}
