import java.io.File;
import java.io.FileOutputStream;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** Starts HDFS and YARN in the working directory, and then writes conf/core-site.xml. */
public class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    var conf = new YarnConfiguration();
    conf.set("hdfs.minidfs.basedir", new File("hdfs").getAbsolutePath());
    conf.set("dfs.replication", "1");
    conf.set("yarn.minicluster.fixed.ports", "true");
    conf.set("yarn.resourcemanager.hostname", "127.0.0.1");
    conf.set("yarn.nodemanager.hostname", "127.0.0.1");
    conf.set("yarn.nodemanager.vmem-check-enabled", "false");
    conf.set("yarn.nodemanager.disk-health-checker.enable", "false");
    // The node checks its disks once at the start even so, and by default drops one over 90% full.
    conf.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100");
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.set("yarn.scheduler.capacity.root.default.capacity", "100");
    conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    new MiniDFSCluster.Builder(conf).build().waitActive();
    var yarn = new MiniYARNCluster("yarn", 1, 1, 1);
    yarn.init(conf);
    yarn.start();
    yarn.waitForNodeManagersToConnect(60_000);
    var clientConf = yarn.getConfig();
    clientConf.unset("net.topology.node.switch.mapping.impl"); // a class that only tests have
    try (var file = new FileOutputStream("core-site.xml")) {
      clientConf.writeXml(file);
    }
    new File("core-site.xml").renameTo(new File("conf/core-site.xml"));
    Thread.currentThread().join();
  }
}
